# Trees of Debian's packages for other architectures. They are only unpacked, and never installed.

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

# fetch_root HOME ARCHITECTURE PACKAGE...: makes HOME/root, and leaves apt's state in HOME/apt.
fetch_root() {
    local home=$1 architecture=$2
    shift 2
    command -v apt-get >/dev/null || die "this is made from Debian's packages, which needs apt"
    rm -rf "${home:?}"/{apt,root}
    write_apt_configuration "$home/apt" "$architecture"
    apt-get -c "$home/apt/apt.conf" -qq update || true # a broken third-party source need not matter
    apt-get -c "$home/apt/apt.conf" -qq install --download-only --no-install-recommends "$@"
    unpack_root "$home/root" "$home"/apt/archives/*.deb
}

# write_constants FILE NAME VALUE...: for a Meson machine file. A rewrite would cause a rebuild.
write_constants() {
    local file=$1 text
    shift
    text=$(echo '[constants]' && printf "%s = '%s'\n" "$@")
    [ "$(cat "$file" 2>/dev/null)" = "$text" ] || echo "$text" >"$file"
}
