/* Sending and expecting more than any buffer holds. */
#include "io/stream/fixtures.h"

char *plenty(void)
{
    static char bytes[PLENTY];

    for (size_t i = bytes[0] ? PLENTY : 0; i < PLENTY; i++)
        bytes[i] = (char)(1 + i % 251);
    return bytes;
}

WEFT_ASYNC_DEFINE(void, send_plenty, ((weft_stream *, stream)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_stream_queue(self->stream, plenty(), 9), 9);
    CHECK_AWAIT(weft_stream_write(self->stream, plenty() + 9, PLENTY - 9), PLENTY - 9);
    CHECK_AWAIT(weft_stream_shutdown(self->stream), 0);
    WEFT_RETURN();
}

/* Every read is cut short again and again. */
WEFT_ASYNC_DEFINE(void, expect_plenty, ((weft_stream *, stream)), (weft_bytes all; ssize_t n;))
{
    WEFT_BEGIN;
    do
        WEFT_AWAIT(self->n, weft_timeout(WEFT_US(500), weft_stream_read_to_end(
                                                           self->stream, &self->all, PLENTY)));
    while (self->n == -ETIMEDOUT);
    CHECK_EQ(self->n, PLENTY);
    CHECK(memcmp(self->all.data, plenty(), PLENTY) == 0);
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(void, exchange_plenty, ((weft_stream *, first), (weft_stream *, second)),
                  (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(weft_scope_place(self->scope, send_plenty(i ? self->first : self->second)), 0);
        CHECK_EQ(weft_scope_place(self->scope, expect_plenty(i ? self->first : self->second)), 0);
    }
    WEFT_RETURN();
}
