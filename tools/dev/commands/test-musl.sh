# test-musl [NAME...]: Build the tests against musl, and run them on this machine.

. tools/dev/roots.sh

home=$PWD/build/musl
need "${MUSL_PACKAGES[@]}"

# Debian builds no libraries for musl. The kernel's headers suit any C library, and the static
# liburing asks for nothing that musl lacks.
mkdir -p "$home"/root/{include,lib}
ln -sf /usr/include/{linux,asm-generic,liburing,liburing.h} "/usr/include/$(gcc -print-multiarch)/asm" \
    "$home/root/include"
ln -sf "$(pkgconf --variable=libdir liburing)/liburing.a" "$home/root/lib"
cat >"$home/root/lib/liburing.pc" <<END
Name: liburing
Description: The host's static liburing
Version: $(pkgconf --modversion liburing)
Libs: -L$home/root/lib -luring
END

write_constants "$home/root.ini" root "$home/root" cpu "$(uname -m)"
configure "$home/build" --cross-file "$home/root.ini" --cross-file tools/platforms/musl.ini \
    -Dtests=true -Dwerror=true -Dtls=disabled -Dnuma=disabled -Djemalloc=disabled \
    -Doptimization=0 -Ddebug=false -Dc_args=-g1
run_tests "$home/build" "$@"
