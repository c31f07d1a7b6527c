/* What task code knows of the thread that it runs on, and of the runtime. */
#pragma once

#include "base/atomics.h"
#include "base/clock.h"
#include "base/memory/pool.h"
#include "base/random.h"
#include "base/stripes.h"

#include <weft/task.h>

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
    struct weft__blocking_pool *blocking;
    int64_t epoch; /* task ages count from here */
    bool has_virtual_time, is_simulated;
    WEFT__ATOMIC(int64_t) virtual_time;
    WEFT__ATOMIC(uint64_t) seeded_draws; /* weft_random's state under virtual time */
    WEFT__ATOMIC(uint32_t) phase;
    WEFT__ATOMIC(uint32_t) group_count;
    WEFT__ATOMIC(uint8_t) extra_room[WEFT__ROOM_HINTS]; /* in words: see weft__callee_room */

    /* Tasks that began or ended off the workers. A shutdown closes `spawned`. */
    struct weft__striped_count spawned, finished;
};

/* Why the running task suspended, if it is not waiting for anything. */
enum weft__yield {
    WEFT__NO_YIELD,
    WEFT__YIELD_FOR_BUDGET,
    WEFT__YIELD_BY_CHOICE,
    WEFT__YIELD_FOR_SLICE,
};

/* What to do at once with the frame that only seemed to suspend. */
enum weft__trampoline {
    WEFT__TRAMPOLINE_NONE,
    WEFT__TRAMPOLINE_RESUME,
    WEFT__TRAMPOLINE_ABANDON
};

/* A worker's or a blocking thread's. Only that thread touches the plain fields. */
struct weft__context {
    struct weft__task *task;     /* being polled, or NULL; stored atomically, for stall reports */
    struct weft__strand *strand; /* of that task */
    union {
        struct {
            int budget;           /* operations left in this poll */
            uint8_t yield;        /* enum weft__yield */
            uint8_t trampoline;   /* enum weft__trampoline */
            uint8_t new_segments; /* in this poll */
        };
        uint64_t poll_state; /* all of those, so that a poll resets them with one store */
    };
    struct weft__heap *heap; /* NULL unless this is a worker */
    struct weft__shared *shared;
    struct weft__wheel *timers;
    struct weft__deque *forks; /* calls on offer to thieves */
    size_t most_offers;
    char *stack_limit;          /* deeper awaits bounce off the poll loop */
    int64_t batch_start, slice; /* weft_yield_if_due yields once the batch has lasted a slice */
    uint32_t eager_depth;
    int64_t slice_checked;
    unsigned slice_stride, slice_countdown;
    struct weft__random random;

    /* Each pairs with weft__registry_is_drained. */
    WEFT__ATOMIC(uint64_t) spawned, finished;

    /* For stall reports. */
    WEFT__ATOMIC(const weft__function *) resumed_function;
    WEFT__ATOMIC(uint32_t) resumed_line;
};

/* NULL on other threads. One pointer fits the static TLS that dlopen keeps spare. */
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
