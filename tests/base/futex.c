/* A futex's deadline reaches the kernel whole, whatever the width of time_t. */
#include "base/futex.h"

#include "base/clock.h"
#include "base/thread.h"
#include "support/harness.h"

Test(futex, a_wait_lasts_until_its_deadline)
{
    int64_t deadline = weft__clock_after(WEFT_MS(2));
    uint32_t word = 0;

    cr_assert_not(weft__futex_wait(&word, 0, (uint64_t)deadline));
    cr_assert_geq(weft__clock(), deadline);
}

static uint32_t slept_on;
static atomic_bool has_woken;

static void *wake_until_heard(void *unused)
{
    SPIN_UNTIL((weft__futex_wake(&slept_on, 1), has_woken));
    return unused;
}

/* Cut to 32 bits, these seconds would be zero, and so long past. */
Test(futex, a_deadline_beyond_32_bits_of_seconds_has_not_passed)
{
    weft__thread waker;

    cr_assert_eq(weft__thread_start(&waker, wake_until_heard, NULL), 0);
    cr_assert(weft__futex_wait(&slept_on, 0, (uint64_t)WEFT__NS_PER_SECOND << 32));
    has_woken = true;
    weft__thread_join(waker);
}
