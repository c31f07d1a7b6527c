/** @file
 * Creating a runtime, running a call on it, and shutting it down.
 */
#pragma once

#include <weft/task.h>

WEFT__BEGIN_DECLS

/** How a runtime does I/O. */
typedef enum weft_backend {
    WEFT_BACKEND_AUTO,     /**< `WEFT_BACKEND` if set; else io_uring, or epoll if it is refused. */
    WEFT_BACKEND_IO_URING, /**< io_uring, or fail. */
    WEFT_BACKEND_EPOLL,    /**< epoll. */
} weft_backend;

/** How work spreads over the workers. */
typedef enum weft_policy {
    WEFT_POLICY_DEFAULT,         /**< `WEFT_POLICY` if set, else hybrid. */
    WEFT_POLICY_HYBRID,          /**< Placement by load, and stealing. */
    WEFT_POLICY_STEALING,        /**< Tasks start on their spawner's worker; stealing. */
    WEFT_POLICY_PLACEMENT,       /**< Placement by load; no stealing, and by default no rescue. */
    WEFT_POLICY_THREAD_PER_CORE, /**< Placement in turn; no stealing, and by default no rescue. */
} weft_policy;

/** A setting whose default depends on others. */
typedef enum weft_switch {
    WEFT_SWITCH_DEFAULT, /**< Let the runtime choose. */
    WEFT_SWITCH_ON,      /**< On. */
    WEFT_SWITCH_OFF,     /**< Off. */
} weft_switch;

/** A task that has held its worker past the stall threshold. Valid during the hook only. Later
 * versions add fields only at the end. */
typedef struct weft_stall {
    unsigned worker;      /**< The worker's number. */
    unsigned line;        /**< Where the task last resumed, or its function's start. */
    const char *file;     /**< The file of that line. */
    const char *function; /**< The async function there. */
    const char *task;     /**< The task's name. */
    weft_time duration;   /**< At least how long it has held the worker. */
} weft_stall;

/** Where a runtime gets the memory for tasks, frames and queues. Any thread may call it, until the
 * runtime is destroyed and its last handle and waker are released. */
typedef struct weft_allocator {
    /** Gives `size` bytes aligned to `alignment`, a power of two, or NULL. */
    void *(*allocate)(void *context, size_t size, size_t alignment);
    /** Takes back what `allocate` gave. */
    void (*release)(void *context, void *memory, size_t size);
    /** Passed to both. */
    void *context;
} weft_allocator;

/** A runtime's settings. Zero means the default. */
typedef struct weft_runtime_options {
    /** Workers at the start. Default: `WEFT_WORKERS`, else what the affinity mask and the cgroup's
     * CPU quota allow. */
    unsigned workers;
    /** The most workers there may ever be, up to 1,024. Default: the larger of `workers` and the
     * number of CPUs. */
    unsigned max_workers;
    /** If set, workers are added and retired with the load, between this and `max_workers`. */
    unsigned min_workers;
    /** Run one worker on whichever thread calls weft_block_on(), and start no worker thread. */
    bool on_caller_thread;
    /** Bind each worker to one CPU of the affinity mask. Default: only on several NUMA nodes,
     * and not under a CPU quota that is smaller than the mask. */
    weft_switch bind_to_cpus;
    /** See ::weft_policy. */
    weft_policy policy;
    /** See ::weft_backend. */
    weft_backend backend;
    /** Submission queue entries of each ring, up to 32,768. Default: 256. */
    unsigned ring_entries;
    /** Pass a stuck worker's timers, I/O and stealable tasks to others. Default: `WEFT_RESCUE` (0
     * or 1), else on for a threaded runtime whose policy steals. */
    weft_switch rescue;
    /** The most spare threads that stand in when too few workers are free, up to 64. Each starts
     * when it is first needed. Default: 16. Negative: none. */
    int spare_workers;
    /** How long a worker may neglect its I/O before it counts as stuck. Default: 1 ms. */
    weft_time stall_threshold;
    /** The most threads in the pool for blocking jobs. weft's pools for files and for look-ups
     * each have these three limits to themselves. Default: 256. */
    unsigned blocking_threads;
    /** The most blocking jobs that wait for a thread. Default: 1,024. */
    unsigned blocking_queue;
    /** How long an idle blocking thread stays. Default: 10 s. */
    weft_time blocking_keep_alive;
    /** The start of each thread's name; 8 bytes are used. Default: "weft". */
    const char *thread_name;
    /** Runs on each worker and spare before its first task. */
    void (*on_worker_start)(void *hook_context, unsigned worker);
    /** Runs on each worker and spare after its last task. */
    void (*on_worker_stop)(void *hook_context, unsigned worker);
    /** Runs once for each stall, on the thread that rescues, so keep it short. */
    void (*on_stall)(void *hook_context, const weft_stall *stall);
    /** Passed to the hooks. */
    void *hook_context;
    /** Default: jemalloc arenas if the program links jemalloc, else `mmap`. */
    weft_allocator allocator;
} weft_runtime_options;

/** @cond */
WEFT__API int weft__runtime_create(weft_runtime **runtime, const weft_runtime_options *options,
                                   size_t options_size);
WEFT__API int weft__block_on(weft_runtime *runtime, const weft__call *call, void *result);
/** @endcond */

/** Creates a runtime and starts its workers. `options` may be NULL.
 *
 * Returns 0; `-EINVAL` for a nonsensical option or environment variable; or the error of the
 * resource that was refused. weft_runtime_create_error() says which. */
static inline int weft_runtime_create(weft_runtime **runtime, const weft_runtime_options *options)
{
    return weft__runtime_create(runtime, options, sizeof *options);
}

/** Explains, in static text, why this thread's last weft_runtime_create() failed. */
WEFT__API const char *weft_runtime_create_error(void);

/** Runs `call` as a task, blocks until it ends, and moves its result to `*result` unless that is
 * NULL. With a NULL runtime, a default one is created for the call and destroyed after it.
 *
 * Returns 0; a spawn's error; `-ENOMEM` if the task was abandoned; `-EDEADLK` on a worker; or
 * `-EBUSY` if another thread is running this `on_caller_thread` runtime. */
#define weft_block_on(runtime, call, result)                                                  \
    ({                                                                                        \
        WEFT__AUTO weft__root = (call);                                                       \
        weft__block_on(runtime, &weft__root.weft__head,                                       \
                       WEFT__POINTER_TO(WEFT__RESULT_POINTER(weft__root), result,             \
                                        "pass NULL or a pointer to the call's result type")); \
    })

/** What a shutdown does about the tasks that are left. */
typedef enum weft_shutdown_mode {
    WEFT_SHUTDOWN_DRAIN,  /**< Wait for them. */
    WEFT_SHUTDOWN_CANCEL, /**< Cancel them and wait. What clean-up sections spawn still runs. */
} weft_shutdown_mode;

/** Refuses spawns from outside, and waits up to `timeout` for every task and blocking job to end.
 *
 * Returns 0; `-ETIMEDOUT`, after which the runtime runs on and the call may be repeated; `-EINVAL`;
 * `-EBUSY` as weft_block_on() does; or `-EDEADLK` on a worker or in this runtime's blocking job. */
WEFT__API int weft_runtime_shutdown(weft_runtime *runtime, weft_shutdown_mode mode,
                                    weft_time timeout);

/** Cancels and waits for whatever is left, stops the threads and frees the runtime. NULL is
 * ignored. Where weft_runtime_shutdown() would give `-EDEADLK` or `-EBUSY`, it aborts. */
WEFT__API void weft_runtime_destroy(weft_runtime *runtime);

/** Gives the name of the I/O back end in use: "io_uring", "epoll" or "simulated". Any thread. */
WEFT__API const char *weft_runtime_backend(const weft_runtime *runtime);

/** Says in a sentence why that back end was chosen. Any thread. */
WEFT__API const char *weft_runtime_backend_reason(const weft_runtime *runtime);

WEFT__END_DECLS
