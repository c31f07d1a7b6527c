# test-vm [NAME...]: Run the tests on Debian's kernel, on an emulated machine with four NUMA nodes.

. tools/vm/guest.sh

[ "$(uname -m)" = x86_64 ] || die "test-vm needs an x86-64 host"
need "${BUILD_PACKAGES[@]}" clang libcriterion-dev python3 cpio qemu-system-x86
need_guest amd64
configure build/vm/amd64/build -Dtests=true -Dnuma=enabled -Dhttp=disabled
run_in_guest amd64 "$@"
