# fuzz [SECONDS | --brief]: Fuzz each parser for 30 seconds or as given, or briefly from a fixed seed.

case ${1:-30} in
--brief) limits=(-runs=100000 -seed=1) ;;
*[!0-9]* | 0*) die "give a number of seconds, or --brief" ;;
*) limits=("-max_total_time=${1:-30}") ;;
esac

need "${TEST_PACKAGES[@]}"
# The fuzzers optimise the parsers themselves, and hardly run the rest of the library.
CC=clang configure build/fuzz -Dtests=true -Dhttp=enabled -Doptimization=0
compile build/fuzz fuzzers

status=0
for source in tests/fuzz/*.c; do
    target=build/fuzz/${source%.c}
    # What earlier runs found is a head start, but would make a brief run differ each time.
    corpus=()
    [ "${1:-}" = --brief ] || { corpus=("$target.corpus") && mkdir -p "$target.corpus"; }
    words=words
    [[ $source != */http_* ]] || words=http
    if "$target" "${limits[@]}" -max_len=512 -timeout=30 "-dict=tests/fuzz/$words.dict" \
        "-artifact_prefix=$target-" "${corpus[@]}" >"$target.log" 2>&1; then
        echo "${target##*/}: $(grep -a DONE "$target.log")"
    else
        tail -n 40 "$target.log"
        echo "FAILED: ${target##*/}"
        status=1
    fi
done
exit "$status"
