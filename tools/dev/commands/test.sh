# test [--asan | --tsan] [-DOPTION=VALUE...] [NAME...]: Run the tests, plain or under sanitizers.

directory=build/test
options=(-Dtests=true -Dexamples=true -Dwerror=false)
selection=()
for argument; do
    case $argument in
    --asan)
        directory=build/asan
        options+=("-Db_sanitize=address,undefined" -Db_lundef=false -Doptimization=1)
        export UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1:abort_on_error=1:print_stacktrace=1}
        export ASAN_OPTIONS=${ASAN_OPTIONS:-abort_on_error=1}
        ;;
    --tsan)
        directory=build/tsan
        options+=(-Db_sanitize=thread -Db_lundef=false -Doptimization=1)
        # Criterion ignores a case's exit status once it has passed, but not a crash.
        export TSAN_OPTIONS=${TSAN_OPTIONS:-halt_on_error=1:abort_on_error=1}
        ;;
    -D*) options+=("$argument") ;;
    *) selection+=("$argument") ;;
    esac
done

need "${TEST_PACKAGES[@]}"
directory+=${CC:+-${CC##*/}}
configure "$directory" "${options[@]}"
run_tests "$directory" "${selection[@]}"
