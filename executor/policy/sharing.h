/* When work moves from a busy worker to an idle one.
 *
 * Moving a task costs cache misses, and waking a worker costs a system call, so neither is done on
 * principle. Work moves for one of two reasons:
 *
 * 1. It will wait long. The busy worker knows what its polls have cost lately, and publishes the
 *    backlog that takes about 50 µs to run. A thief takes from such a backlog at once.
 * 2. It has in fact waited. One idle worker watches the busy one, and takes a task that stays
 *    queued for a patience of about a microsecond. This catches what no average shows: a steady
 *    pipeline, or a few long polls among many cheap ones.
 *
 * The thief then judges whether that paid. Each call for help that finds nothing, and each steal
 * that costs more than it brings, raises the busy worker's reluctance by one step. A step doubles
 * both the patience and the backlog at which the worker calls a watcher. A steal that pays takes a
 * step back, and so does time, which bounds the cost of mistakes to about 2% of the work. With no
 * reluctance left, a thief does not wait at all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEFT__MOST_RELUCTANCE 11U

/* What a batch of polls, or a thief's first batch of stolen ones, came to. */
struct weft__batch_report {
    int64_t elapsed;       /* nanoseconds */
    unsigned polls;        /* at least 1 */
    unsigned yields;       /* polls that ended by choice, and so stand for no new task */
    unsigned operations;   /* on channels, locks and the like, which other tasks use too */
    unsigned system_calls; /* that the polls made to the driver; counted only for a thief */
};

/* A busy worker's estimate. Zero is a good start. */
struct weft__sharing {
    int64_t mean_gain; /* nanoseconds that moving one more task to a peer would save */
    int64_t busy_time; /* since its reluctance last fell */
};

/* Takes a batch into the estimate, and gives the backlog that will wait long. It is at least 1. */
unsigned weft__policy_long_backlog(struct weft__sharing *sharing,
                                   const struct weft__batch_report *batch);

/* The busy worker's reluctance after that batch. */
unsigned weft__policy_relent(struct weft__sharing *sharing, unsigned reluctance,
                             unsigned long_backlog, int64_t elapsed);

/* The busy time that a sleep counts for there. It is far less, or a runtime that is mostly idle
 * would spend more on vain calls than on its work. */
static inline int64_t weft__policy_sleep_as_work(int64_t slept)
{
    return slept / 16;
}

/* The backlog at which a running task's spawn or wake-up calls a watcher. */
static inline unsigned weft__policy_call_backlog(unsigned reluctance)
{
    return 1U << reluctance;
}

/* Whether a worker that is about to run one task should call a watcher for the `waiting` others. */
bool weft__policy_calls_before_batch(size_t waiting, unsigned reluctance, unsigned long_backlog);

/* Whether a task that has waited so many nanoseconds is worth a call in any case. */
bool weft__policy_is_long_wait(int64_t wait);

/* Whether a thief takes from a backlog without watching it first. */
bool weft__policy_steals_at_once(size_t backlog, unsigned long_backlog, unsigned reluctance);

/* The most fresh children that one steal takes. */
size_t weft__policy_children_to_steal(size_t backlog, unsigned long_backlog);

/* The nanoseconds for which a watcher must see a task wait, or 0 if watching would take too long.
 */
int64_t weft__policy_patience(unsigned reluctance);

/* Whether a steal of `stolen` tasks paid, by the batch that ran them. */
bool weft__policy_steal_paid(const struct weft__batch_report *batch, unsigned stolen,
                             bool has_work_left);

/* The victim's reluctance after a call or a steal has been judged. */
unsigned weft__policy_judge(unsigned reluctance, bool has_paid);

/* About what it costs a sender and a worker together when the worker parks and is woken. */
#define WEFT__SPIN_TIME 40000

/* Whether spinning can pay, which it cannot while the thread that would send the work needs this
 * processor. `spare_cpus` of the `cpu_count` have no worker awake. */
bool weft__policy_may_spin(int spare_cpus, unsigned cpu_count, bool shares_wakers_cpu);

/* How long a worker spins next time, if it was woken `idle_time` after it ran dry; or 0. */
int64_t weft__policy_spin_time(int64_t idle_time);
