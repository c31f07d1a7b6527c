/* When a worker counts as stuck, and when a spare stands in for it. Times are in nanoseconds.
 *
 * A long batch has three possible causes: a task computes, a task sleeps in the kernel, or the
 * kernel has preempted the worker. The last is no fault of a task and soon ends, so moving the
 * worker's tasks and sockets would cost more than it saves. The thread's CPU time tells them apart.
 * A worker cannot afford to read that for each batch, so the monitor reads it at two looks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the monitor has seen of one long batch. */
struct weft__suspicion {
    int64_t began;            /* the batch's start, or 0 */
    int64_t since, cpu_since; /* the clock and the thread's CPU time, at the first look */
    bool has_culprit;         /* a task holds the worker */
    bool is_computing;        /* and uses a processor for it */
};

enum weft__finding {
    WEFT__TOO_SOON,   /* look again */
    WEFT__COMPUTING,  /* the thread has been running */
    WEFT__NOT_RUNNING /* it is asleep or preempted, which the system can tell */
};

/* Takes a look at a batch that has no culprit yet. */
enum weft__finding weft__policy_examine(struct weft__suspicion *suspicion, int64_t began,
                                        int64_t now, int64_t cpu_time, int64_t threshold);

/* Whether a batch that has lasted `age` needs rescue. */
bool weft__policy_is_stuck(const struct weft__suspicion *suspicion, int64_t age, int64_t threshold);

/* Whether a batch is old enough for a first look. */
bool weft__policy_is_suspect(int64_t age, int64_t threshold);

/* The time to the monitor's next look. It is `undecided` about a batch that it has seen just once.
 */
int64_t weft__policy_look_period(int64_t threshold, bool is_undecided);

/* The monitor's alarm is set this long after the start of the oldest running batch. */
int64_t weft__policy_alarm_delay(int64_t threshold);

/* A worker moves the alarm if it is due within this long, which an ordinary batch does not last. */
static inline int64_t weft__policy_alarm_margin(int64_t threshold)
{
    return threshold / 2;
}

/* Long polls must leave this many of `count` threads, and of as many processors, to short work. */
unsigned weft__policy_reserve(unsigned count);

/* How many of the threads that are computing in long polls are kept off the reserved processors.
 * While no short work wants those, a long poll may use each, so that none is wasted. */
unsigned weft__policy_confined_count(unsigned computing, unsigned cpu_count, bool has_short_work);
