/* The signal masks and the children of pool threads. */
#include "base/inheritance.h"

#include "base/atomics.h"
#include "base/clock.h"
#include "base/futex.h"
#include "base/lock.h"
#include "base/thread.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNALS = 64
};

#define PAUSE_BETWEEN_LOOKS 1000000000 /* nanoseconds */

static WEFT__ATOMIC(uint64_t) claimed;

static __thread struct {
    bool is_admitting;
    sigset_t usual_mask;
} own;

/* The threads that outlive their pools. Each joins the one that ended before it, and end_survivors
 * joins the last, so none is left to run code that dlclose has unmapped. */
static struct survivors {
    struct weft__lock lock;
    WEFT__ATOMIC(uint32_t) count;
    WEFT__ATOMIC(uint32_t) must_end;
    weft__thread last_ended; /* under the lock */
    bool has_ended;          /* under the lock */
} survivors;

static uint64_t bit_of(int number)
{
    return number <= SIGNALS ? (uint64_t)1 << (number - 1) : 0;
}

uint64_t weft__signals_for_jobs(void)
{
    uint64_t signals = 0;
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGNALS; number++)
        signals |= sigismember(&blocked, number) == 0 ? bit_of(number) : 0;
    return signals;
}

void weft__exclude_signals(void)
{
    if (own.is_admitting)
        pthread_sigmask(SIG_SETMASK, &own.usual_mask, NULL);
    own.is_admitting = false;
}

void weft__admit_signals(uint64_t signals)
{
    sigset_t set;

    sigemptyset(&set);
    for (signals &= ~weft__load(&claimed, RELAXED); signals; signals &= signals - 1)
        sigaddset(&set, __builtin_ctzll(signals) + 1);
    pthread_sigmask(SIG_UNBLOCK, &set, own.is_admitting ? NULL : &own.usual_mask);
    own.is_admitting = true;
}

void weft__claim_signals(const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        weft__fetch_or(&claimed, bit_of(numbers[i]), RELAXED);
}

bool weft__thread_has_children(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) == 0;
}

bool weft__thread_must_outlive_children(void)
{
    if (!weft__thread_has_children())
        return false;
    weft__fetch_add(&survivors.count, 1, RELAXED);
    return true;
}

/* Nothing tells a thread that another has reaped its child. */
void weft__thread_outlive_children(void)
{
    while (!weft__load(&survivors.must_end, RELAXED) && weft__thread_has_children())
        weft__futex_wait(&survivors.must_end, false,
                         (uint64_t)weft__clock_after(PAUSE_BETWEEN_LOOKS));
    weft__lock(&survivors.lock);

    weft__thread previous = survivors.last_ended;
    bool has_previous = survivors.has_ended;

    survivors.last_ended = weft__thread_self();
    survivors.has_ended = true;
    weft__fetch_sub(&survivors.count, 1, RELAXED);
    weft__unlock(&survivors.lock);
    if (has_previous)
        weft__thread_join(previous);
}

/* Its priority puts it after the destructors of a plug-in, which may destroy a runtime. */
__attribute__((destructor(101))) static void end_survivors(void)
{
    weft__store(&survivors.must_end, true, RELAXED);
    weft__futex_wake(&survivors.must_end, INT32_MAX);
    while (weft__load(&survivors.count, RELAXED) > 0)
        weft__thread_sleep(PAUSE_BETWEEN_LOOKS / 1000);
    weft__lock(&survivors.lock);

    weft__thread last = survivors.last_ended;
    bool has_last = survivors.has_ended;

    survivors.has_ended = false;
    weft__unlock(&survivors.lock);
    if (has_last)
        weft__thread_join(last);
}

/* A thread whose mask is still the runtime's did not choose it, so its child should not keep it.
 * Code that blocks signals around a fork, to unblock them once the child is ready, is left alone.
 */
static void start_afresh_in_child(void)
{
    sigset_t none;

    survivors = (struct survivors){0};
    sigemptyset(&none);
    if (weft__thread_has_usual_mask())
        pthread_sigmask(SIG_SETMASK, &none, NULL);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    (void)weft__call_in_forked_children(start_afresh_in_child);
}
