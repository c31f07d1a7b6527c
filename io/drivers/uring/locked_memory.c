/* Counting locked memory. */
#include "io/drivers/uring/locked_memory.h"

#include "base/atomics.h"

#include <sys/resource.h>

static WEFT__ATOMIC(size_t) locked;

size_t weft__lockable_memory(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
        return 0;
    return limit.rlim_cur / 2 < SIZE_MAX / 2 ? (size_t)(limit.rlim_cur / 2) : SIZE_MAX / 2;
}

bool weft__charge_locked_memory(size_t size, size_t lockable)
{
    size_t seen = weft__load(&locked, RELAXED);

    do {
        if (seen + size > lockable)
            return false;
    } while (!weft__cas(&locked, &seen, seen + size, RELAXED, RELAXED));
    return true;
}

void weft__refund_locked_memory(size_t size)
{
    weft__fetch_sub(&locked, size, RELAXED);
}
