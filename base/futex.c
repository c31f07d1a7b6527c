/* The system calls behind the atomics seam. */
#include "base/atomics.h"
#include "base/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

void weft__thread_yield(void)
{
    sched_yield();
}

bool weft__futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline)
{
    struct timespec until = weft__timespec((int64_t)deadline);
    long status = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                          deadline >= INT64_MAX ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);

    return status == 0 || errno != ETIMEDOUT;
}

void weft__futex_wake(uint32_t *word, int count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}
