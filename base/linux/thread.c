/* POSIX threads, and the Linux calls that name them and tune their scheduling. */
#include "base/thread.h"

#include "base/clock.h"
#include "base/cpu_list.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TIMER_SLACK_NS 1000   /* the default would make each sleep 50 µs late */
#define SHORT_SLICE_NS 100000 /* the least that the kernel grants */

/* glibc gives a thread as much stack as the main one, usually 8 MiB. A full blocking pool of those
 * would take most of a 32-bit address space, and musl's 128 KiB is too little for a job that was
 * written for a main thread. */
#if defined(__GLIBC__) && __SIZEOF_POINTER__ == 8
static int create(pthread_t *thread, void *(*run)(void *), void *argument)
{
    return pthread_create(thread, NULL, run, argument);
}
#else
#define STACK_SIZE ((size_t)2 << 20)

static int create(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);

    if (error)
        return error;
    if (!(error = pthread_attr_setstacksize(&attributes, STACK_SIZE)))
        error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}
#endif

static sigset_t usual_mask(void)
{
    /* Faults and profilers must still reach the thread that they concern. */
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE,  SIGILL,
                                      SIGTRAP, SIGSYS, SIGABRT, SIGPROF};
    sigset_t blocked;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&blocked, synchronous[i]);
    return blocked;
}

/* Emulators and sanitizers keep some of the real-time signals for themselves. */
bool weft__thread_has_usual_mask(void)
{
    sigset_t usual = usual_mask(), blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGSYS; number++) {
        if (number != SIGKILL && number != SIGSTOP &&
            sigismember(&blocked, number) != sigismember(&usual, number))
            return false;
    }
    return true;
}

int weft__thread_start(weft__thread *thread, void *(*run)(void *), void *argument)
{
    sigset_t blocked = usual_mask(), previous;

    /* The mask is inherited, so the thread is never open to a signal. */
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int error = create(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return -error;
}

int weft__call_in_forked_children(void (*run)(void))
{
    return -pthread_atfork(NULL, NULL, run);
}

void weft__thread_join(weft__thread thread)
{
    pthread_join(thread, NULL);
}

weft__thread weft__thread_self(void)
{
    return pthread_self();
}

void weft__thread_yield(void)
{
    sched_yield();
}

void weft__thread_sleep(int64_t duration)
{
    struct timespec span = weft__timespec(duration);

    nanosleep(&span, NULL);
}

void weft__thread_name(const char *prefix, const char *role, int number)
{
    char name[32]; /* the kernel cuts it to 15 bytes */

    if (number < 0)
        (void)snprintf(name, sizeof name, "%s-%s", prefix, role);
    else
        (void)snprintf(name, sizeof name, "%s-%s%d", prefix, role, number);
    prctl(PR_SET_NAME, name);
}

static int set_affinity(const struct weft__cpu_list *mask)
{
    return sched_setaffinity(0, sizeof *mask, (const cpu_set_t *)mask) < 0 ? -errno : 0;
}

int weft__thread_bind(int cpu_id)
{
    struct weft__cpu_list mask = {{0}};

    weft__cpu_list_add(&mask, cpu_id);
    return set_affinity(&mask);
}

int weft__thread_unbind(const struct weft__topology *topology)
{
    struct weft__cpu_list mask = {{0}};

    for (unsigned i = 0; i < topology->cpu_count; i++)
        weft__cpu_list_add(&mask, topology->cpus[i].id);
    return set_affinity(&mask);
}

void weft__thread_ask_for_precise_timers(void)
{
    weft__thread_set_timer_slack(TIMER_SLACK_NS);
}

int64_t weft__thread_timer_slack(void)
{
    return prctl(PR_GET_TIMERSLACK, 0UL);
}

void weft__thread_set_timer_slack(int64_t slack)
{
    if (slack > 0)
        prctl(PR_SET_TIMERSLACK, (unsigned long)slack);
}

void weft__thread_ask_for_short_slices(void)
{
    struct weft__scheduling attributes = {0};

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = SHORT_SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

void weft__run_once(weft__once_flag *flag, void (*run)(void))
{
    pthread_once(flag, run);
}
