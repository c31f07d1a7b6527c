# lint [--only CHECKS | --skip CHECKS] [FILE...]: Check formatting, warnings, layers and docs.

need "${LINT_PACKAGES[@]}"
need_python_linters
configure build/lint -Dtests=true -Dexamples=true -Dbenches=true -Dhttp=enabled
nice python3 -m tools.lint "$@"
