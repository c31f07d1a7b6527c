# lint [--only CHECKS | --skip CHECKS] [FILE...]: Check formatting, warnings, layers and docs.

need "${TEST_PACKAGES[@]}" "${PEER_PACKAGES[@]}" clang-format clang-tidy shellcheck doxygen
need_python_linters
configure build/lint -Dtests=true -Dexamples=true -Dbenches=true
compile build/lint build.ninja # brings compile_commands.json up to date
python3 -m tools.lint "$@"
