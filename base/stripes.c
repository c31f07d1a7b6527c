/* Hands out stripes in turn. */
#include "base/stripes.h"

__thread unsigned weft__own_stripe __attribute__((tls_model("initial-exec")));

unsigned weft__next_stripe(void)
{
    static WEFT__ATOMIC(uint32_t) turn;

    return weft__fetch_add(&turn, 1, RELAXED) % WEFT__STRIPES;
}
