# abi [--update]: Compare the library with its ABI record, or rewrite the record.

need "${BUILD_PACKAGES[@]}" python3 abigail-tools
CC=gcc configure build/abi -Dtls=enabled -Dhttp=disabled
compile build/abi
python3 tools/abi.py build/abi/libweft.so "$@"
