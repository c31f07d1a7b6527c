# Debian guests for qemu. Packages are only unpacked, under build/vm/, and never installed.

GUEST_PACKAGES=(busybox libc6-dev libgcc-s1 libcriterion-dev liburing-dev libnuma-dev
    libjemalloc-dev libssl-dev netbase openssl)

# Gives apt a state of its own in DIRECTORY, in which nothing is installed and no hook runs.
write_apt_configuration() {
    local directory=$1 architecture=$2
    mkdir -p "$directory"/{lists,archives}/partial
    : >"$directory/status"
    cat >"$directory/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Dir::Cache "$directory";
Dir::State "$directory";
Dir::State::status "$directory/status";
END
}

unpack_root() {
    local root=$1 package link
    shift
    mkdir -p "$root"/usr/{bin,sbin,lib,lib64}
    ln -s usr/{bin,sbin,lib,lib64} "$root"
    for package; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    done
    # A cross linker would follow absolute links out of the root.
    find "$root" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$root$(readlink "$link")" "$link"
    done
}

# need_guest ARCHITECTURE: fills build/vm/ARCHITECTURE with a kernel, and a root to link with and boot.
need_guest() {
    local home=$PWD/build/vm/$1 kernel
    local apt=(-c "$home/apt/apt.conf")
    [ "$(cat "$home/packages" 2>/dev/null)" != "${GUEST_PACKAGES[*]}" ] || return 0
    command -v apt-get >/dev/null || die "guests are made from Debian's packages, which needs apt"
    echo "dev: unpacking a guest for $1" >&2
    rm -rf "${home:?}"/{apt,root}
    write_apt_configuration "$home/apt" "$1"
    apt-get "${apt[@]}" -qq update || true # a broken third-party source need not matter
    apt-get "${apt[@]}" -qq install --download-only --no-install-recommends "${GUEST_PACKAGES[@]}"
    unpack_root "$home/root" "$home"/apt/archives/*.deb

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
