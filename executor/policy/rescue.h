/* When a worker counts as stuck, and how many threads and CPUs are kept for short polls. Times are
 * in nanoseconds.
 *
 * A long batch has three possible causes: a task computes, a task sleeps in the kernel, or the
 * kernel has preempted the worker. Preemption is no task's fault and soon ends, so moving the
 * worker's tasks and sockets would cost more than it saves. The thread's CPU time tells the causes
 * apart. A worker cannot afford to read that for each batch, so the monitor reads it in two
 * successive scans. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the monitor has seen of one long batch. */
struct weft__long_batch {
    int64_t began;            /* the batch's start, or 0 */
    int64_t since, cpu_since; /* the clock and the thread's CPU time, at the first scan */
    bool is_held_by_task;     /* a task computes or sleeps, so this is no preemption */
    bool is_computing;        /* that task is using a CPU */
};

enum weft__thread_activity {
    WEFT__TOO_SOON,   /* it takes another scan to tell */
    WEFT__COMPUTING,  /* the thread has been running */
    WEFT__NOT_RUNNING /* it is asleep or preempted, which the system can tell */
};

/* Compares the thread's CPU time with the reading from the first scan that saw this batch, or takes
 * that first reading. */
enum weft__thread_activity weft__policy_classify_thread(struct weft__long_batch *long_batch,
                                                        int64_t began, int64_t now,
                                                        int64_t cpu_time, int64_t threshold);

/* Whether a batch that has lasted `age` needs rescue. */
bool weft__policy_is_stuck(const struct weft__long_batch *long_batch, int64_t age,
                           int64_t threshold);

/* Whether a batch is old enough for the monitor to start measuring it. */
bool weft__policy_is_long_batch(int64_t age, int64_t threshold);

/* Returns the time until the monitor's next scan. It is short if the monitor `is_undecided`, which
 * means that it has only one reading for some batch. */
int64_t weft__policy_scan_period(int64_t threshold, bool is_undecided);

/* The monitor's alarm is set this long after the start of the oldest running batch. */
int64_t weft__policy_alarm_delay(int64_t threshold);

/* A worker postpones the alarm if it is due within this time. An ordinary batch is shorter. */
static inline int64_t weft__policy_alarm_margin(int64_t threshold)
{
    return threshold / 2;
}

/* Returns how many of `count` threads, or of `count` CPUs, long polls must leave free for short
 * ones. */
unsigned weft__policy_reserved_count(unsigned count);

/* Returns how many of the threads that compute in long polls to keep off the reserved CPUs. While
 * there is no short work, one long poll may use each reserved CPU, so that none is wasted. */
unsigned weft__policy_confined_count(unsigned computing, unsigned cpu_count, bool has_short_work);
