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

#define POLLING_PERIOD 1000000000 /* nanoseconds */

static WEFT__ATOMIC(uint64_t) kept_blocked;

static __thread struct {
    bool has_unblocked;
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

void weft__reblock_job_signals(void)
{
    if (own.has_unblocked)
        pthread_sigmask(SIG_SETMASK, &own.usual_mask, NULL);
    own.has_unblocked = false;
}

void weft__unblock_job_signals(uint64_t signals)
{
    sigset_t set;

    sigemptyset(&set);
    for (signals &= ~weft__load(&kept_blocked, RELAXED); signals; signals &= signals - 1)
        sigaddset(&set, __builtin_ctzll(signals) + 1);
    pthread_sigmask(SIG_UNBLOCK, &set, own.has_unblocked ? NULL : &own.usual_mask);
    own.has_unblocked = true;
}

void weft__keep_signals_blocked(const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        weft__fetch_or(&kept_blocked, bit_of(numbers[i]), RELAXED);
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

/* The kernel does not tell a thread when another reaps its child, so this polls. */
void weft__thread_outlive_children(void)
{
    while (!weft__load(&survivors.must_end, RELAXED) && weft__thread_has_children())
        weft__futex_wait(&survivors.must_end, false, (uint64_t)weft__clock_after(POLLING_PERIOD));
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
        weft__thread_sleep(POLLING_PERIOD / 1000);
    weft__lock(&survivors.lock);

    weft__thread last = survivors.last_ended;
    bool has_last = survivors.has_ended;

    survivors.has_ended = false;
    weft__unlock(&survivors.lock);
    if (has_last)
        weft__thread_join(last);
}

/* If the forking thread still has the runtime's signal mask, the program did not choose that mask,
 * so the child starts with none blocked. Any other mask is kept, since a program may block signals
 * around a fork on purpose. */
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
