/* When a pool's thread waits awake for its next call.
 *
 * That spares the submitter a system call and the call a wake-up, but burns a processor. So a
 * thread spins only if its calls have lately come close together, and only on a processor that
 * nobody else wants. The kernel's halt polling decides in much the same way. */
#pragma once

#include <weft/clock.h>

#define WEFT__LONGEST_POOL_SPIN WEFT_US(100)

/* A thread's running mean of its waits for a call. A new thread starts with this, and does not
 * spin. */
#define WEFT__FIRST_MEAN_WAIT WEFT__LONGEST_POOL_SPIN

/* Returns the new mean. A long wait counts only up to a cap, so that the thread soon spins again
 * when a stream of calls resumes. */
static inline weft_time weft__mean_wait_after(weft_time mean, weft_time waited)
{
    const weft_time longest = 4 * WEFT__LONGEST_POOL_SPIN;

    return mean + ((waited < longest ? waited : longest) - mean) / 4;
}

/* Returns how long to spin: twice the usual wait and the time that a sleep would cost, or not at
 * all if a call would often come too late. */
static inline weft_time weft__thread_pool_spin_time(weft_time mean_wait)
{
    weft_time wanted = 2 * mean_wait + WEFT_US(10);

    if (mean_wait > WEFT__LONGEST_POOL_SPIN * 3 / 4)
        return 0;
    return wanted < WEFT__LONGEST_POOL_SPIN ? wanted : WEFT__LONGEST_POOL_SPIN;
}
