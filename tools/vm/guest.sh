# Debian guests for qemu. Packages are only unpacked, under build/vm/, and never installed.

. tools/dev/roots.sh

GUEST_PACKAGES=(busybox libc6-dev libgcc-s1 libcriterion-dev liburing-dev libnuma-dev
    libjemalloc-dev libssl-dev netbase openssl)

# need_guest ARCHITECTURE: fills build/vm/ARCHITECTURE with a kernel, and a root to link with and boot.
need_guest() {
    local home=$PWD/build/vm/$1 kernel
    local apt=(-c "$home/apt/apt.conf")
    [ "$(cat "$home/packages" 2>/dev/null)" != "${GUEST_PACKAGES[*]}" ] || return 0
    echo "dev: unpacking a guest for $1" >&2
    fetch_root "$home" "$1" "${GUEST_PACKAGES[@]}"

    kernel=$(apt-cache "${apt[@]}" depends "linux-image-cloud-$1" | awk '/Depends: linux-image/ { print $2 }')
    (cd "$home/apt" && apt-get "${apt[@]}" -qq download "$kernel")
    dpkg-deb --fsys-tarfile "$home/apt/$kernel"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$home/kernel"
    rm -rf "$home/apt"
    echo "${GUEST_PACKAGES[*]}" >"$home/packages"
}

# run_in_guest ARCHITECTURE [NAME...]: runs the tests that are configured in its build directory.
run_in_guest() {
    local status=0 log=build/vm/$1/testlog.json
    rm -f "$log"
    python3 -m tools.vm "$@" || status=$?
    python3 tools/dev/count_tests.py "$log"
    return "$status"
}
