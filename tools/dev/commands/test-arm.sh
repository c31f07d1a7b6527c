# test-arm [NAME...]: Cross-compile the tests, and run them on an emulated aarch64 machine.

. tools/vm/guest.sh

need clang meson ninja-build pkgconf python3 cpio qemu-system-arm gcc-aarch64-linux-gnu
need_guest arm64
write_constants build/vm/arm64/root.ini root "$PWD/build/vm/arm64/root"
configure build/vm/arm64/build --cross-file build/vm/arm64/root.ini --cross-file tools/vm/arm64.ini \
    -Dtests=true -Dwerror=true
run_in_guest arm64 "$@"
