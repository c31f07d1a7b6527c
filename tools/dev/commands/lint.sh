# lint [--only CHECKS | --skip CHECKS] [FILE...]: Check formatting, warnings, layers and docs.

need "${TEST_PACKAGES[@]}" "${PEER_PACKAGES[@]}" clang-format clang-tidy shellcheck doxygen
need_python_linters
configure build/lint -Dtests=true -Dexamples=true -Dbenches=true
python3 -m tools.lint "$@"
