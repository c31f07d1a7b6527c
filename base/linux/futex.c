/* Futexes that are private to the process. */
#include "base/futex.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/time_types.h>
#include <sys/syscall.h>
#include <unistd.h>

bool weft__futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline)
{
    /* On a 32-bit machine this call takes 32-bit seconds, whatever the C library's time_t is. They
     * are enough for a clock that starts at boot. */
    uint64_t seconds = deadline / WEFT__NS_PER_SECOND;
    struct __kernel_old_timespec until = {(__kernel_long_t)seconds,
                                          (long)(deadline % WEFT__NS_PER_SECOND)};
    long status = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                          seconds > INT32_MAX ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);

    return status == 0 || errno != ETIMEDOUT;
}

void weft__futex_wake(uint32_t *word, int count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}
