# test [--asan | --tsan] [-DOPTION=VALUE...] [NAME...]: Run the tests, plain or under sanitizers.
# shellcheck disable=SC2154 # configure_tests sets these

configure_tests "$@"
run_tests "$directory" "${selection[@]}"
