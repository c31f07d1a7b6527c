# The Debian packages that commands need, and installing those that are missing.
# shellcheck disable=SC2034 # the commands read these lists

BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkgconf liburing-dev libnuma-dev libjemalloc-dev
    libssl-dev)
EXAMPLE_PACKAGES=("${BUILD_PACKAGES[@]}" libhttp-parser-dev libnghttp2-dev libcurl4-openssl-dev)
TEST_PACKAGES=("${EXAMPLE_PACKAGES[@]}" libcriterion-dev python3 g++ clang libclang-rt-dev cmake git
    xz-utils abigail-tools openssl curl nghttp2-client redis-tools gdb valgrind)
PEER_PACKAGES=(g++ make python3 liburing-dev libuv1-dev libtbb-dev libhttp-parser-dev
    libnghttp2-dev)

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

# need PACKAGE...: installs the missing ones. Without apt, it names them and carries on.
need() {
    local missing
    if ! command -v apt-get >/dev/null; then
        echo "dev: this needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    mapfile -t missing < <(comm -23 <(printf '%s\n' "$@" | sort -u) \
        <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "dev: installing ${missing[*]}" >&2
    apt_get update || true # a broken third-party source need not matter
    apt_get install -y --no-install-recommends "${missing[@]}" ||
        die "could not install: ${missing[*]}"
}

# Debian ships promtool only with the Prometheus server, which installing would start. So the
# package is unpacked into build/ instead.
need_promtool() {
    local home=$PWD/build/promtool
    PATH=$PATH:$home/usr/bin
    command -v promtool >/dev/null && return
    if ! command -v apt-get >/dev/null; then
        echo "dev: this needs promtool, from Prometheus" >&2
        return
    fi
    mkdir -p "$home"
    (
        cd "$home" || exit
        apt-get -qq download prometheus 2>/dev/null || { apt_get update && apt-get -qq download prometheus; }
        dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool
        rm prometheus_*.deb
    ) || die "could not fetch promtool"
}

# Puts the pinned Python linters on the path.
need_python_linters() {
    local venv=$PWD/build/venv pins=tools/lint/requirements.txt
    if ! cmp -s "$pins" "$venv/pins"; then
        need python3-venv
        python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$pins"
        cp "$pins" "$venv/pins"
    fi
    PATH=$venv/bin:$PATH
}
