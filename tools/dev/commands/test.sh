# test [--asan | --tsan] [-DOPTION=VALUE...] [NAME...]: Run the tests, plain or under sanitizers.
# shellcheck disable=SC2154 # configure_tests sets these

# Otherwise a fault in finding weft-http's dependencies would silently leave its tests out.
configure_tests -Dhttp=enabled "$@"
run_tests "$directory" "${selection[@]}"
