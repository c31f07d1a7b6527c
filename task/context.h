/* What task code can see of the runtime (struct weft__shared) and of the thread that it runs on
 * (struct weft__context). The executor embeds each in a larger struct of its own. */
#pragma once

#include "base/atomics.h"
#include "base/clock.h"
#include "base/memory/pool.h"
#include "base/random.h"
#include "base/stripes.h"

#include <weft/task.h>

/* How far a shutdown has come. */
enum weft__phase {
    WEFT__PHASE_OPEN,
    WEFT__PHASE_DRAINING,
    WEFT__PHASE_CANCELLING
};

#define WEFT__ROOM_HINTS 512

/* The part of a runtime that code below the executor sees. Any thread may use it. It is the first
 * member of a runtime. */
struct weft__shared {
    struct weft__pool *pool;
    struct weft__blocking_pools *blocking;
    int64_t epoch; /* task ages count from here */
    bool has_virtual_time, is_simulated;
    WEFT__ATOMIC(int64_t) virtual_time;
    WEFT__ATOMIC(uint64_t) seeded_draws; /* weft_random's state under virtual time */
    WEFT__ATOMIC(uint32_t) phase;
    WEFT__ATOMIC(uint32_t) group_count;
    WEFT__ATOMIC(uint8_t) extra_room[WEFT__ROOM_HINTS]; /* in words: see weft__callee_room */

    /* These count the tasks that began or ended on threads other than workers. A shutdown closes
     * `spawned`, and such threads can then spawn no more. */
    struct weft__striped_count spawned, finished;
};

/* Why the running task suspended, if it is not waiting for anything. */
enum weft__yield {
    WEFT__NO_YIELD,
    WEFT__YIELD_FOR_BUDGET,
    WEFT__YIELD_BY_CHOICE,
    WEFT__YIELD_FOR_SLICE,
};

/* A step can unwind the thread's stack by returning as if a frame had suspended. It first sets one
 * of these, to tell weft__strand_run to resume or to abandon that frame at once. */
enum weft__trampoline {
    WEFT__TRAMPOLINE_NONE,
    WEFT__TRAMPOLINE_RESUME,
    WEFT__TRAMPOLINE_ABANDON
};

/* The state of a worker or a blocking thread. Only that thread touches the fields that are not
 * atomic. */
struct weft__context {
    struct weft__task *task;     /* being polled, or NULL; stored atomically, for stall reports */
    struct weft__strand *strand; /* the strand of that task that is running */
    union {
        struct {
            int budget;           /* operations left in this poll */
            uint8_t yield;        /* enum weft__yield */
            uint8_t trampoline;   /* enum weft__trampoline */
            uint8_t new_segments; /* how many this poll has allocated */
        };
        uint64_t poll_state; /* overlays those four, so that one store resets them */
    };
    struct weft__heap *heap; /* NULL unless this is a worker */
    struct weft__shared *shared;
    struct weft__wheel *timers;
    struct weft__deque *forks; /* the fork-join calls that thieves may take */
    size_t most_offers;
    char *stack_limit;          /* an await below this address unwinds the thread's stack */
    int64_t batch_start, slice; /* weft_yield_if_due yields once the batch has lasted a slice */
    /* How many eager spawns are running inside one another on this thread's stack. */
    uint32_t eager_depth;
    /* When weft__slice_is_spent last read the clock, and how many calls it skips between reads. */
    int64_t slice_checked;
    unsigned slice_stride, slice_countdown;
    struct weft__random random;

    /* These count the tasks that began or ended on this worker. weft__registry_is_drained reads
     * them. */
    WEFT__ATOMIC(uint64_t) spawned, finished;

    /* Where the current poll resumed, for stall reports. */
    WEFT__ATOMIC(const weft__function *) resumed_function;
    WEFT__ATOMIC(uint32_t) resumed_line;
};

/* The calling thread's context, or NULL if it belongs to no runtime. It is a single pointer so that
 * it fits the static TLS that the loader keeps spare for dlopen. */
extern __thread struct weft__context *weft__here __attribute__((tls_model("initial-exec")));

static inline struct weft__shared *weft__shared_of(const weft_runtime *runtime)
{
    return (struct weft__shared *)(void *)runtime;
}

/* The calling thread's context if it is a worker of any runtime, or NULL. */
static inline struct weft__context *weft__worker_context(void)
{
    struct weft__context *here = weft__here;

    return here && here->heap ? here : NULL;
}

/* The same, but only while it polls a task. */
static inline struct weft__context *weft__task_context(void)
{
    struct weft__context *here = weft__worker_context();

    return here && here->task ? here : NULL;
}

/* Says whether the caller is a task, a job or a hook of a simulated host. */
static inline bool weft__is_simulated(void)
{
    return weft__here && weft__here->shared->is_simulated;
}

static inline struct weft__heap *weft__own_heap(void)
{
    return weft__here ? weft__here->heap : NULL;
}

static inline int64_t weft__runtime_now(const struct weft__shared *shared)
{
    return weft__unlikely(shared->has_virtual_time) ? weft__load(&shared->virtual_time, RELAXED)
                                                    : weft__clock();
}
