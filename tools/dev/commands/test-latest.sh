# test-latest [{gcc,clang}[-O0 | -lto]...]: Run the tests with the newest compilers and libraries.
#
# The tools come from conda-forge. Delete build/latest to get newer ones.

home=$PWD/build/latest

# need_environment NAME PACKAGE...
need_environment() {
    local prefix=$home/tools/$1
    shift
    [ ! -f "$prefix/complete" ] || return 0
    command -v micromamba >/dev/null || die "test-latest needs micromamba"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
    touch "$prefix/complete"
}

# wrap ENVIRONMENT NAME PROGRAM [ARGUMENT...]: lets NAME stand for a command of that environment.
wrap() {
    local prefix=$home/tools/$1
    mkdir -p "$prefix/wrappers"
    printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$prefix/bin/$3" "${@:4}")" \
        >"$prefix/wrappers/$2"
    chmod +x "$prefix/wrappers/$2"
}

# need_toolchain NAME: its wrappers use this system's C library, as Debian's other libraries do.
need_toolchain() {
    local system conda
    system=$(gcc -print-multiarch)
    conda=$(uname -m)-conda-linux-gnu
    if [ "$1" = gcc ]; then
        local flags=(--sysroot=/ "-B/usr/lib/$system" -idirafter "/usr/include/$system")
        need_environment gcc gcc gxx
        wrap gcc gcc "$conda-gcc" "${flags[@]}"
        wrap gcc g++ "$conda-g++" "${flags[@]}"
        wrap gcc gcc-ar "$conda-gcc-ar"
    else
        # The system's Valgrind may not read the debugging information that clang now prefers.
        local flags=(--no-default-config "--target=$system" --sysroot=/ -fdebug-default-version=4)
        local linker=()
        # lld lags behind clang, so only the build that needs it is held back.
        [ "$1" = clang ] || linker=(lld llvm-tools)
        need_environment "$1" clang "${linker[@]}"
        wrap "$1" clang clang "${flags[@]}"
        wrap "$1" clang++ clang --driver-mode=g++ "${flags[@]}"
    fi
}

# Runs in a subshell.
test_variant() {
    local variant=$1 toolchain=${1%-*} status=0
    local options=(-Dtests=true -Dexamples=true -Dhttp=enabled -Dwerror=true)
    # The models choose their own optimisation, so once for each compiler is enough.
    local selection=(--no-suite tooling --no-suite model)

    export CC=$toolchain
    case $variant in
    *-O0) options+=(-Doptimization=0 -Dc_std=none -Dc_args=-std=gnu23) ;;
    *-lto) options+=(-Doptimization=3 -Db_lto=true) ;;
    *) selection=(--no-suite tooling) ;;
    esac
    if [ "$variant" = clang-lto ]; then
        toolchain=clang-lto
        export CC_LD=lld AR=$home/tools/$toolchain/bin/llvm-ar
    fi
    need_toolchain "$toolchain"
    PATH=$home/tools/$toolchain/wrappers:$PATH
    echo "==== $variant: $CC $($CC -dumpversion), liburing $(pkgconf --modversion liburing)," \
        "nghttp2 $(pkgconf --modversion libnghttp2)"
    configure "$home/$variant" "${options[@]}"
    run_tests "$home/$variant" "${selection[@]}" || status=$?
    if [ "$variant" = "$CC" ]; then
        python3 -B -m unittest tests.compile.test_headers tests.compile.test_mistakes || status=$?
    fi
    return "$status"
}

[ $# -gt 0 ] || set -- {gcc,clang}{,-O0,-lto}
for variant; do
    [[ $variant =~ ^(gcc|clang)(-O0|-lto)?$ ]] || die "no variant '$variant'; see ./dev help"
done

need "${TEST_PACKAGES[@]}"
need_environment liburing liburing
# That build was configured for older kernel headers, so it repeats a struct that these have.
compatibility=$home/tools/liburing/include/liburing/compat.h
if grep -q '^struct futex_waitv' /usr/include/linux/futex.h &&
    grep -q '^struct futex_waitv' "$compatibility"; then
    sed -i '/^#define FUTEX_32/,/^};/c #include <linux/futex.h>' "$compatibility"
fi
# Only nghttp2's programs need its dependencies, whose OpenSSL would hide the system's.
need_environment nghttp2 --no-deps libnghttp2
export PKG_CONFIG_PATH=$home/tools/liburing/lib/pkgconfig:$home/tools/nghttp2/lib/pkgconfig

failed=()
for variant; do
    # Testing the subshell's status directly would turn off `set -e` inside it.
    set +e
    (
        set -e
        test_variant "$variant"
    )
    status=$?
    set -e
    [ "$status" -eq 0 ] || failed+=("$variant")
done
[ ${#failed[@]} -eq 0 ] || die "failed: ${failed[*]}"
