# test [--asan | --tsan] [-DOPTION=VALUE...] [NAME...]: Run the tests, plain or under sanitizers.

configure_tests "$@"
run_tests "$directory" "${selection[@]}"
