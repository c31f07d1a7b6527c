/* Starting and naming threads, and choosing their CPUs. */
#include "base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

int weft__thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    /* Faults and profilers must still reach the thread that they concern. */
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE,  SIGILL,
                                      SIGTRAP, SIGSYS, SIGABRT, SIGPROF};
    sigset_t blocked, previous;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&blocked, synchronous[i]);
    /* The mask is inherited, so the thread is never open to a signal. */
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return -error;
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
