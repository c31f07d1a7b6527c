# Setting up and running Meson build directories, all of them under build/.

# configure DIRECTORY [-DOPTION=VALUE...]: quiet unless it fails, and free if nothing has changed.
configure() {
    local directory=$1 command
    shift
    if [ ! -f "$directory/build.ninja" ]; then
        command=(meson setup "$directory" "$@")
    elif [ "$(cat "$directory/dev-options" 2>/dev/null)" != "$*" ]; then
        command=(meson setup --reconfigure "$directory" "$@")
    else
        command=(ninja -C "$directory" build.ninja)
    fi
    mkdir -p "$directory"
    if ! "${command[@]}" >"$directory/dev-setup.log" 2>&1; then
        cat "$directory/dev-setup.log" >&2
        die "could not configure $directory"
    fi
    echo "$*" >"$directory/dev-options"
}

# compile DIRECTORY [TARGET...]: shows progress only on a terminal.
compile() {
    local quiet=()
    [ -t 2 ] || quiet=(--quiet)
    ninja "${quiet[@]}" -C "$@" >&2
}

# build_optimised [-DOPTION=VALUE...]: the library and the examples, in build/.
build_optimised() {
    need "${EXAMPLE_PACKAGES[@]}"
    configure build -Doptimization=3 -Ddebug=true -Db_ndebug=true -Dexamples=true "$@"
    compile build
}

# run_tests DIRECTORY [MESON TEST ARGUMENT...]: ends with the total of individual cases.
run_tests() {
    local directory=$1 status=0
    shift
    need_promtool
    [ $# -gt 0 ] || compile "$directory" # for a selection, Meson builds only what it needs
    rm -f "$directory/meson-logs/testlog.json"
    meson test -C "$directory" --print-errorlogs "$@" || status=$?
    python3 tools/dev/count_tests.py "$directory/meson-logs/testlog.json"
    return "$status"
}
