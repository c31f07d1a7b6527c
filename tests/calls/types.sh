#!/bin/sh
# Each mistake with a pointer, an erased call or a generator must fail to compile, and say why.
# usage: types.sh INCLUDE_DIRECTORY COMPILER...
include=$1
shift
compiler=$*

# shellcheck source=/dev/null
. "$(dirname "$0")/../support/type_errors.sh"

compile() {
    $compiler -std=gnu11 -fsyntax-only -fno-diagnostics-color -I"$include" -x c - 2>&1 <<END
#include <weft/call.h>
#include <weft/generator.h>
WEFT_ASYNC_POINTER(int, reader, ((char *, data)));
WEFT_ASYNC_DECLARE(int, read_text, ((char *, text)));
WEFT_ASYNC_DECLARE(int, read_numbers, ((long *, data)));
WEFT_ASYNC_DECLARE(unsigned, count_text, ((char *, data)));
typedef WEFT_ANY_CALL(int) job;
typedef WEFT_ANY_CALL(int, 8) small_job;
WEFT_ASYNC(void, use, ((reader, read), (job, any)), (WEFT_GENERATOR(int) ints; long wide;))
{
    WEFT_BEGIN;
    $1;
    WEFT_RETURN();
}
END
}

accept 'self->read = WEFT_ASYNC_ADDRESS(reader, read_text); WEFT_AWAIT(weft_erase(small_job, read_text(0)))'
refuse 'self->read = WEFT_ASYNC_ADDRESS(reader, read_numbers)' 'differ from those of reader'
refuse 'self->read = WEFT_ASYNC_ADDRESS(reader, count_text)' 'differ from those of reader'
refuse 'WEFT_AWAIT(weft_invoke(self->read))' 'too few arguments'
refuse 'WEFT_AWAIT(weft_invoke(self->read, &self->wide))' 'incompatible pointer type'
refuse 'self->any = weft_erase(job, count_text(0))' 'result type differs from that of job'
refuse 'WEFT_AWAIT(weft_erase(small_job, self->any))' 'give small_job a greater capacity'
refuse 'WEFT_GENERATOR_OPEN(self->ints, count_text(0))' 'must be void or a signed integer'
refuse 'WEFT_AWAIT(weft_generator_next(self->ints, &self->wide))' 'pass a pointer to the generator'
refuse 'WEFT_AWAIT(weft_generator_yield(self->ints, self->any))' 'incompatible type'
finish
