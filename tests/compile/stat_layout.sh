#!/bin/sh
# With 32-bit glibc, a program whose struct stat is not the library's cannot ask to have one filled.
# usage: stat_layout.sh INCLUDE_DIRECTORY COMPILER...
include=$1
shift
compiler=$*

# compile FLAGS CALL
compile() {
    # shellcheck disable=SC2086 # both are lists of words
    $compiler $1 -std=gnu11 -fsyntax-only -I"$include" -x c - 2>&1 <<END
#include <weft/weft.h>
WEFT_ASYNC(void, use, ((weft_file, file)), (struct stat status;))
{
    WEFT_BEGIN;
    WEFT_AWAIT($2);
    WEFT_RETURN();
}
END
}

for call in 'weft_file_stat(self->file, &self->status)' 'weft_path_stat("/", &self->status, 0)'; do
    compile '-D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64' "$call" || exit
    for flags in '' -D_FILE_OFFSET_BITS=64; do
        compile "$flags" "$call" | grep -q 'struct stat needs' || {
            echo "$call was not refused with the flags '$flags'"
            exit 1
        }
    done
done
compile '' 'weft_file_sync(self->file)'
