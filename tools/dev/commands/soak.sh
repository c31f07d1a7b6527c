# soak [--asan | --tsan] [DURATION] [SEED]: Run random programs, for 60s or as in 20m, and judge growth.
# shellcheck disable=SC2154 # configure_tests sets these

configure_tests "$@"
compile "$directory" tests/stress/stress
"$directory/tests/stress/stress" "${selection[@]:-60}"
