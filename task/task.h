/* A task, and the place to start reading this folder.
 *
 * A task is one pooled block. It holds the record below, then the optional parts that `flags`
 * names, then the frame of the task's first call, and then some room for that call's callees. At
 * any time at most one thread *owns* a task. Only the owner may queue it, poll it or read its
 * frames. Other threads may wake it, cancel it and hold references to it.
 *
 * A task's life:
 *
 * 1. The spawner lays out the block (create.h), owns the new task, and gives it to the scheduler.
 * 2. A worker takes the task from a queue and polls it. A poll resumes the innermost frame, and
 *    runs until a frame waits or the first frame ends (strand.h).
 * 3. If a frame waits, the worker gives up ownership, and the task is in no queue. The thread that
 *    next wakes it becomes its owner and queues it again (state.h).
 * 4. When the first frame ends, the result stays in that frame. The worker hands the task to its
 *    scope (scope.h) or to its join handle (join.h). If it has neither, the worker drops the
 *    result.
 * 5. The thread that releases the last reference frees the block.
 *
 * The other headers, in a good order for reading:
 *
 *   context.h     the running thread's state, which the code calls `here`
 *   await.h       the rules that each of the library's awaitables follows
 *   wakeup.h      how another thread ends a wait
 *   region.h      cancellation; observer.h and region_chain.h carry it to other tasks
 *   select.h      several calls in one task; fork.c runs two calls on two workers
 *   scheduler.h   what tasks need from the executor; workers.h adds to it
 *   timer.h       what tasks need from time/ */
#pragma once

#include "task/state.h"
#include "task/strand.h"

enum {
    WEFT__TASK_PINNED = 1 << 0,
    WEFT__TASK_BLOCKING = 1 << 1,
    WEFT__TASK_EXTRAS = 1 << 2,    /* a struct weft__task_extras follows the record */
    WEFT__TASK_SCOPED = 1 << 3,    /* a struct weft__membership follows it, before any extras */
    WEFT__TASK_FAR_FRAME = 1 << 4, /* the first frame is in a segment of its own */
    WEFT__TASK_EXEMPT = 1 << 5,    /* shielded code spawned it, so a shutdown spares it */
    WEFT__TASK_AWAITED = 1 << 6,   /* its parent waits for it: see weft__awaited_child */

    /* A shutdown does not cancel such a task directly. It cancels the parent, so that a shield in
     * the parent protects the child too. */
    WEFT__TASK_SUPERVISED = WEFT__TASK_SCOPED | WEFT__TASK_AWAITED,
};

/* The middle two bytes of a task's flags are the offset of its first frame in its block. With
 * WEFT__TASK_FAR_FRAME, a pointer to the frame stands there instead. */
#define WEFT__FRAME_OFFSET_SHIFT 8
_Static_assert(WEFT__SMALL_MAX <= UINT16_MAX, "an offset in a block fits");

/* The top byte of a task's flags is the number of its scheduling group. */
#define WEFT__GROUP_SHIFT 24
#define WEFT__TASK_GROUP (0xFFU << WEFT__GROUP_SHIFT)

#define WEFT__AGE_SHIFT 23 /* ages count in steps of about 8 ms, and wrap after a year */

struct WEFT__WORD_ALIGNED weft__task {
    struct weft__link link; /* the owner links the task into queues with this */
    WEFT__ATOMIC(uint32_t) state;
    uint32_t born;               /* constant */
    struct weft__context *home;  /* where it last ran, or NULL once it has ended */
    struct weft__wakeup *joiner; /* the handle's holder writes it: see WEFT__JOINING */
    struct weft_scope *scopes;   /* owner only: the scopes that the task has open */
    uint32_t ticket;             /* owner only: its place among the worker's queues */
    uint32_t flags;              /* constant */
    struct weft__strand strand;
};

/* Only the owner writes `home`, and atomically, since a dump may read it at any time. */

_Static_assert(offsetof(struct weft__task, state) == offsetof(struct weft__block, liveness),
               "a walker tells live tasks from free blocks by the state word");

/* A child's place in its scope. The lock of `set` guards it. */
struct WEFT__WORD_ALIGNED weft__membership {
    struct weft__child_set *set;
    struct weft__list link;
};

/* What a task keeps of its spawn options. It never changes. */
struct WEFT__WORD_ALIGNED weft__task_extras {
    void (*drop_result)(void *result);
    char name[WEFT_TASK_NAME_MAX + 1];
};

static inline void *weft__first_frame_place(const struct weft__task *task)
{
    return (char *)task + (uint16_t)(task->flags >> WEFT__FRAME_OFFSET_SHIFT);
}

static inline weft__frame *weft__first_frame(const struct weft__task *task)
{
    void *place = weft__first_frame_place(task);

    return weft__unlikely(task->flags & WEFT__TASK_FAR_FRAME) ? *(weft__frame **)place : place;
}

static inline struct weft__membership *weft__task_membership(struct weft__task *task)
{
    return (struct weft__membership *)(void *)(task + 1);
}

static inline struct weft__task_extras *weft__task_extras(struct weft__task *task)
{
    return (struct weft__task_extras *)(void *)(weft__task_membership(task) +
                                                (task->flags & WEFT__TASK_SCOPED ? 1 : 0));
}

static inline bool weft__task_has_destructor(struct weft__task *task)
{
    return weft__unlikely(task->flags & WEFT__TASK_EXTRAS) && weft__task_extras(task)->drop_result;
}

static inline struct weft__segment_end *weft__task_block_end(struct weft__task *task)
{
    return (struct weft__segment_end *)(void *)((char *)task + weft__slab_of(task)->block_size) - 1;
}

/* Prefetches a task's record and first frame. `task` may also be a free block, or NULL. */
static inline void weft__task_warm(const void *task)
{
    for (ptrdiff_t line = 0; line < 3; line++)
        weft__warm(task, line * WEFT__CACHE_LINE);
}

void weft__task_free(struct weft__task *task);

static inline void weft__task_release(struct weft__task *task)
{
    if (weft__state_release(&task->state))
        weft__task_free(task);
}

/* Any thread that knows the task to be alive may call these three. This one makes sure that the
 * task is polled again. */
void weft__task_wake(struct weft__task *task);
/* Wakes the task after the caller has cancelled one of its regions. */
void weft__task_interrupt(struct weft__task *task);
/* Cancels the task's root region with `error`, and interrupts the task. */
void weft__task_cancel(struct weft__task *task, int error);

const char *weft__task_name(struct weft__task *task);

/* Owner only. Gives the innermost frame that is the program's own. Reports show that frame, because
 * its line tells the user more than a line in the library would. */
static inline const weft__frame *weft__program_frame(const struct weft__task *task)
{
    const weft__frame *frame = task->strand.frame;

    while (frame->caller && weft__frame_is_library(frame))
        frame = frame->caller;
    return frame;
}

/* Any thread. Calls `visit` for each of the runtime's tasks, and holds a reference to the task
 * meanwhile. Some of those tasks may have ended. */
void weft__task_walk(struct weft__shared *shared, void (*visit)(struct weft__task *, void *context),
                     void *context);

/* Says whether a task that has ended has no result, because a frame could not be allocated. */
static inline bool weft__task_is_abandoned(struct weft__task *task)
{
    return weft__first_frame(task)->cleanups & WEFT__FRAME_ABANDONED;
}

/* Gives a child that has ended to its scope, which takes over the child's reference to itself.
 * scope_child.c defines this. */
void weft__scope_take_finished(struct weft__task *child);

/* weft__task_poll calls this when it finds WEFT__INTERRUPTED set. The executor defines it. */
void weft__schedule_interrupted(struct weft__task *task);

/* The first fires the joiner or drops the result, as `next` says. The second runs the result's
 * destructor, if it has one. join.c defines both. */
void weft__task_after_finish(struct weft__task *task, enum weft__after_finish next);
void weft__task_drop_result(struct weft__task *task);

/* Counts a task as ended, on a thread that need not be a worker. */
void weft__count_finished_outside(struct weft__shared *shared);

/* Gives a task whose first frame has ended to whoever wants its result. The task may be freed at
 * once, so the caller must not touch it again. */
WEFT__INLINE void weft__task_hand_over_result(struct weft__task *task)
{
    weft__store(&task->home, NULL, RELAXED);
    if (weft__unlikely(task->flags & WEFT__TASK_SCOPED)) {
        weft__scope_take_finished(task);
    } else {
        enum weft__after_finish next = weft__state_finish(&task->state);

        if (next != WEFT__FINISH_NOTHING)
            weft__task_after_finish(task, next);
    }
}

static inline void weft__count_finished(struct weft__context *worker)
{
    /* Pairs with weft__registry_is_drained. */
    weft__store(&worker->finished, weft__load(&worker->finished, RELAXED) + 1, RELEASE);
}

/* Hands over the task's result, and counts the task as ended. The caller need not be a worker. */
WEFT__INLINE void weft__task_finish(struct weft__context *here, struct weft__task *task)
{
    weft__task_hand_over_result(task);
    if (here->heap)
        weft__count_finished(here);
    else
        weft__count_finished_outside(here->shared);
}

/* How many operations a task may complete in one poll before it must yield. */
#define WEFT__POLL_BUDGET 128

/* Polls a task that the caller owns. Returns true if the task has ended, and the caller must then
 * call weft__task_finish. */
WEFT__INLINE bool weft__task_poll(struct weft__context *here, struct weft__task *task)
{
    weft__store(&here->task, task, RELAXED);
    here->poll_state = (struct weft__context){.budget = WEFT__POLL_BUDGET}.poll_state;
    weft__inject_at_await();
    if (weft__unlikely(weft__state_begin_poll(&task->state)))
        weft__schedule_interrupted(task);
    return weft__strand_run(here, &task->strand);
}
