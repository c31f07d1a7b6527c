# test-busy [ROUNDS] [--asan | --tsan] [NAME...]: Run the tests 50 times, with every CPU kept busy.
# shellcheck disable=SC2154 # configure_tests sets these

rounds=50
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    rounds=$1
    shift
fi
configure_tests "$@"
compile "$directory"

# At this priority they preempt the tests at odd moments, without doubling their time.
spinners=()
trap 'kill "${spinners[@]}"' EXIT
for _ in $(seq "$(nproc)"); do
    nice -n 10 sh -c "while kill -0 $$; do :; done" 2>/dev/null &
    spinners+=("$!")
done

log=$directory/busy.log
for round in $(seq "$rounds"); do
    if ! run_tests "$directory" "${selection[@]}" >"$log" 2>&1; then
        cat "$log"
        echo "round $round of $rounds failed"
        exit 1
    fi
    echo "round $round of $rounds: $(tail -n 1 "$log")"
done
