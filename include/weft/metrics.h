/** @file
 * A runtime's counters, as structs and as Prometheus text.
 *
 * Reading stops no worker, so the numbers are each recent rather than all of one instant. Counters
 * run from the runtime's creation, and carry on when a worker's number is used again.
 */
#pragma once

#include <stdio.h>
#include <weft/runtime.h>

WEFT__BEGIN_DECLS

/** How far a thief is from its victim. Workers that are not bound to CPUs count as sharing a cache.
 */
typedef enum weft_distance {
    WEFT_DISTANCE_CORE,   /**< Two threads of one core. */
    WEFT_DISTANCE_CACHE,  /**< They share the last cache. */
    WEFT_DISTANCE_NODE,   /**< They share a NUMA node. */
    WEFT_DISTANCE_REMOTE, /**< On different nodes. */
} weft_distance;

/** The number of ::weft_distance values. */
#define WEFT_DISTANCES 4

/** The number of buckets in a ::weft_histogram. */
#define WEFT_HISTOGRAM_BUCKETS 24

/** Counts of durations. */
typedef struct weft_histogram {
    /** Bucket *i* counts those up to 2^*i* µs that no earlier one does. The last has no bound. */
    uint64_t buckets[WEFT_HISTOGRAM_BUCKETS];
    /** Their total, in nanoseconds. */
    uint64_t sum;
} weft_histogram;

/** What one worker holds and has done. Later versions add fields only at the end. */
typedef struct weft_worker_metrics {
    bool is_in_service; /**< It has started, has not retired, and is no spare. */
    bool is_spare;      /**< It only stands in for stuck workers. */
    bool is_parked;     /**< It is asleep for want of work. */
    bool is_stuck;      /**< A task has held it past the stall threshold. Needs rescue. */
    int cpu;            /**< The CPU that it is bound to, or -1. */
    int node;           /**< That CPU's NUMA node, or -1. */

    uint64_t queued_new;   /**< Stealable tasks that go first: new, and some rescued ones. */
    uint64_t queued_woken; /**< Other stealable tasks that wait for it to run them. */
    uint64_t pinned_tasks; /**< Live tasks that are pinned to it, ready or not. */
    uint64_t memory_bytes; /**< What its pool holds for tasks, frames and queues. */

    uint64_t polls;                   /**< Times that it ran a task. */
    uint64_t tasks_spawned;           /**< Tasks and blocking jobs created on it. */
    uint64_t tasks_finished;          /**< Tasks that ended on it. */
    uint64_t steals[WEFT_DISTANCES];  /**< Tasks that it stole, by ::weft_distance. */
    uint64_t placements;              /**< Tasks for which it chose a worker. */
    uint64_t parks;                   /**< Times that it went to sleep. */
    uint64_t stalls;                  /**< Times that it was found stuck. */
    uint64_t rescues;                 /**< Tasks that it took from stuck workers. */
    uint64_t timers_fired;            /**< Timers that it fired. */
    uint64_t system_calls;            /**< Those of its I/O driver. */
    uint64_t refused_cpu_bindings;    /**< Times that the system would not bind it to its CPU. */
    uint64_t refused_memory_bindings; /**< Times that it would not bind memory to the node. */

    /** From a task's wake-up, or its placement by another thread, until this worker polls it.
     * About one in 512 is sampled, at random; none on a test runtime. */
    weft_histogram scheduling_delay;
} weft_worker_metrics;

/** What belongs to no one worker. Later versions add fields only at the end. */
typedef struct weft_runtime_metrics {
    uint64_t workers;        /**< As weft_worker_count() gives. */
    uint64_t tasks;          /**< Live tasks and blocking jobs. */
    uint64_t tasks_finished; /**< Tasks and blocking jobs that have ended. */

    uint64_t blocking_threads;      /**< Threads in all blocking pools, weft's own included. */
    uint64_t blocking_idle_threads; /**< Those of them that are asleep. */
    uint64_t blocking_queued;       /**< Jobs in their queues. */
    uint64_t blocking_running;      /**< Jobs that have a thread. */
    uint64_t blocking_finished;     /**< Jobs that have run. */

    uint64_t memory_bytes;       /**< What all pools hold for tasks, frames and queues. */
    uint64_t memory_allocations; /**< Times that they asked the allocator for more. */
} weft_runtime_metrics;

/** @cond */
WEFT__API int weft__metrics_of_worker(const weft_runtime *runtime, unsigned worker,
                                      weft_worker_metrics *metrics, size_t size);
WEFT__API int weft__metrics_of_runtime(const weft_runtime *runtime, weft_runtime_metrics *metrics,
                                       size_t size);
/** @endcond */

/** Fills `*metrics` for the worker or spare with that number, which is below weft_worker_limit().
 * Fields that the library is too old to know become zero.
 *
 * Returns 0; `-ESRCH` if no worker has had the number yet; or `-EINVAL`. Any thread. */
static inline int weft_metrics_of_worker(const weft_runtime *runtime, unsigned worker,
                                         weft_worker_metrics *metrics)
{
    return weft__metrics_of_worker(runtime, worker, metrics, sizeof *metrics);
}

/** Fills `*metrics` in the same way. Returns 0 or `-EINVAL`. Any thread. */
static inline int weft_metrics_of_runtime(const weft_runtime *runtime,
                                          weft_runtime_metrics *metrics)
{
    return weft__metrics_of_runtime(runtime, metrics, sizeof *metrics);
}

/** Writes all of the above, and each group's metrics, in Prometheus's text format, version 0.0.4,
 * and flushes `stream`.
 *
 * Returns 0, `-EINVAL`, `-ENOMEM` or the stream's error. Any thread; in a task, use a stream that
 * does not block, such as one from `open_memstream`. */
WEFT__API int weft_metrics_write(const weft_runtime *runtime, FILE *stream);

WEFT__END_DECLS
