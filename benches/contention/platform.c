/* Stands in for the clock, the topology, threads and futexes. The linker prefers these definitions
 * to those in the library's archive. */
#include "platform.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/thread.h"
#include "machine.h"

#include <errno.h>
#include <stdlib.h>

/* In nanoseconds. */
enum {
    CLOCK_TIME = 25,
    CALL_TIME = 500,
};

static unsigned cpu_count = 1;

void platform_set_cpus(unsigned count)
{
    cpu_count = count;
}

int weft__topology_read(struct weft__topology *topology)
{
    *topology = (struct weft__topology){.cpu_count = cpu_count,
                                        .cpus = calloc(cpu_count, sizeof *topology->cpus)};
    if (!topology->cpus)
        return -ENOMEM;
    for (int id = 0; id < (int)cpu_count; id++)
        topology->cpus[id] = (struct weft__cpu){.id = id, .core = id, .cache = -1};
    return 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    machine_compute(CLOCK_TIME);
    *time = weft__timespec(clock == CLOCK_THREAD_CPUTIME_ID ? machine_cpu_time(machine_self())
                                                            : machine_now());
    return 0;
}

bool weft__futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline)
{
    machine_compute(CALL_TIME);
    return *word != expected ||
           machine_wait(word, deadline < WEFT__NEVER ? (int64_t)deadline : WEFT__NEVER);
}

void weft__futex_wake(uint32_t *word, int count)
{
    machine_compute(CALL_TIME);
    machine_wake(word, count);
}

int weft__thread_start(weft__thread *thread, void *(*run)(void *), void *argument)
{
    *thread = (weft__thread)machine_start(run, argument);
    return 0;
}

void weft__thread_join(weft__thread thread)
{
    machine_join((unsigned)thread);
}

weft__thread weft__thread_self(void)
{
    return (weft__thread)machine_self();
}

void weft__thread_yield(void)
{
    machine_compute(CALL_TIME);
}

void weft__thread_sleep(int64_t duration)
{
    machine_wait(NULL, weft__later(machine_now(), duration));
}

void weft__run_once(weft__once_flag *flag, void (*run)(void))
{
    enum {
        RUNNING = WEFT__ONCE_INIT + 1,
        DONE
    };

    if (*flag == WEFT__ONCE_INIT) {
        *flag = RUNNING;
        run();
        *flag = DONE;
    }
    while (*flag != DONE)
        weft__thread_yield();
}

/* No fiber forks. */
int weft__call_in_forked_children(void (*run)(void))
{
    (void)run;
    return 0;
}

bool weft__thread_has_usual_mask(void)
{
    return true;
}

int weft__current_cpu(void)
{
    return (int)(machine_self() % cpu_count);
}

struct weft__thread_identity weft__thread_identify(void)
{
    return (struct weft__thread_identity){.id = (pid_t)machine_self()};
}

int64_t weft__thread_cpu_time(const struct weft__thread_identity *thread)
{
    machine_compute(2 * CALL_TIME);
    return machine_cpu_time((unsigned)thread->id);
}

enum weft__thread_state weft__thread_state(const struct weft__thread_identity *thread)
{
    machine_compute(20 * CALL_TIME);
    return machine_is_asleep((unsigned)thread->id) ? WEFT__THREAD_ASLEEP : WEFT__THREAD_RUNNABLE;
}

int weft__thread_get_cpus(const struct weft__thread_identity *thread, struct weft__cpu_list *cpus)
{
    (void)thread;
    *cpus = (struct weft__cpu_list){{0}};
    for (int id = 0; id < (int)cpu_count; id++)
        weft__cpu_list_add(cpus, id);
    return 0;
}

/* No thread ever waits for a processor here, so the rest have nothing to change. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

int weft__thread_set_cpus(const struct weft__thread_identity *thread,
                          const struct weft__cpu_list *cpus)
{
    return 0;
}

int weft__thread_lower_priority(const struct weft__thread_identity *thread,
                                enum weft__low_priority priority)
{
    return 0;
}

int weft__thread_bind(int cpu_id)
{
    return 0;
}

int weft__thread_unbind(const struct weft__topology *topology)
{
    return 0;
}

void weft__thread_name(const char *prefix, const char *role, int number)
{
}

void weft__thread_ask_for_precise_timers(void)
{
}

int64_t weft__thread_timer_slack(void)
{
    return -1;
}

void weft__thread_set_timer_slack(int64_t slack)
{
}

void weft__thread_ask_for_short_slices(void)
{
}
