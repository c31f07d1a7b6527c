/* The runtime's own threads. Any thread may call these. */
#pragma once

#include "base/cpu_list.h"
#include "base/platform.h"
#include "base/topology.h"

#define WEFT__THREAD_PREFIX_MAX 8

/* Starts a thread that blocks asynchronous signals. Returns 0 or a negative errno. */
int weft__thread_start(weft__thread *thread, void *(*run)(void *), void *argument);

/* Returns whether the caller blocks just the signals that weft__thread_start blocks. */
bool weft__thread_has_usual_mask(void);

/* Waits for the thread to end. Each thread that was started must be joined once. */
void weft__thread_join(weft__thread thread);

/* A handle by which another thread can join the caller, which weft__thread_start must have
 * started. */
weft__thread weft__thread_self(void);

/* Gives the processor to another thread, in a loop that has waited long. */
void weft__thread_yield(void);

/* Sleeps for `duration` nanoseconds, or until a signal handler has run. */
void weft__thread_sleep(int64_t duration);

/* Names the calling thread "prefix-role", followed by `number` unless that is negative. */
void weft__thread_name(const char *prefix, const char *role, int number);

/* Binds the calling thread to one CPU. Returns 0 or a negative errno. */
int weft__thread_bind(int cpu_id);

/* Lets the calling thread use all of the topology's CPUs. Returns 0 or a negative errno. */
int weft__thread_unbind(const struct weft__topology *topology);

/* Asks that the calling thread's sleeps end on time. The system may refuse. */
void weft__thread_ask_for_precise_timers(void);

/* By how many nanoseconds the system may lengthen the calling thread's sleeps, or -1 if it cannot
 * tell. A thread inherits this from its creator. */
int64_t weft__thread_timer_slack(void);

/* Sets that, unless `slack` is not positive. The system may refuse. */
void weft__thread_set_timer_slack(int64_t slack);

/* Asks for short time slices, so that on a busy machine the calling thread can preempt a spinning
 * one. The system may refuse. */
void weft__thread_ask_for_short_slices(void);

/* Calls `run` unless some thread has already done so with this flag, which starts as
 * WEFT__ONCE_INIT. Every caller returns after `run` has, and sees what it wrote. */
void weft__run_once(weft__once_flag *flag, void (*run)(void));

/* Has every later fork call `run` in the child. Returns 0 or -ENOMEM. */
int weft__call_in_forked_children(void (*run)(void));

/* The CPU that the caller is running on, or -1 if the system cannot tell. */
int weft__current_cpu(void);

/* The calls below observe or control any thread of the process, the caller included. The system
 * reuses the ids of threads, so an identity must not be used once its thread may have ended. */

/* Returns the caller's identity, which can be copied. */
struct weft__thread_identity weft__thread_identify(void);

/* The nanoseconds for which the thread has run, up to this moment; or a negative errno. */
int64_t weft__thread_cpu_time(const struct weft__thread_identity *thread);

enum weft__thread_state {
    WEFT__THREAD_UNKNOWN,  /* The system cannot tell, as when /proc is not mounted. */
    WEFT__THREAD_RUNNABLE, /* It is on a processor, or waits for one. */
    WEFT__THREAD_ASLEEP,   /* It waits in the kernel for something else. */
};

/* Costs about ten times as much as weft__thread_cpu_time, and holds a descriptor meanwhile. */
enum weft__thread_state weft__thread_state(const struct weft__thread_identity *thread);

enum weft__low_priority {
    WEFT__PRIORITY_LOW,  /* It gets about 1.5% of a contended processor (nice 19). */
    WEFT__PRIORITY_IDLE, /* It gets 0.3%, and any thread that wakes preempts it (SCHED_IDLE). */
};

/* Needs no privilege, but Linux lets no unprivileged process undo it. Threads and processes that
 * the thread starts afterwards inherit the priority. Returns 0 or a negative errno. */
int weft__thread_lower_priority(const struct weft__thread_identity *thread,
                                enum weft__low_priority priority);

/* Read and set the CPUs that the thread may use. Neither needs a privilege, so a mask that was read
 * can be put back. Threads and processes that the thread starts inherit its mask. Both return 0
 * or a negative errno. */
int weft__thread_get_cpus(const struct weft__thread_identity *thread, struct weft__cpu_list *cpus);
int weft__thread_set_cpus(const struct weft__thread_identity *thread,
                          const struct weft__cpu_list *cpus);
