/* A task's record. It shares one listed block with the start of its frame stack. */
#pragma once

#include "task/state.h"
#include "task/strand.h"

enum {
    WEFT__TASK_PINNED = 1 << 0,
    WEFT__TASK_BLOCKING = 1 << 1,
    WEFT__TASK_EXTRAS = 1 << 2,    /* a struct weft__task_extras follows the record */
    WEFT__TASK_SCOPED = 1 << 3,    /* so does a struct weft__membership, before the extras */
    WEFT__TASK_FAR_FRAME = 1 << 4, /* the first frame is in a segment of its own */
    WEFT__TASK_EXEMPT = 1 << 5,    /* helps a clean-up section during a shutdown */
    WEFT__TASK_AWAITED = 1 << 6,   /* a fork or an offload */

    /* A shutdown cancels these only through their parents, whose shields then hold. */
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
    struct weft__link link; /* the owner's, for queues */
    WEFT__ATOMIC(uint32_t) state;
    uint32_t born;               /* constant */
    struct weft__context *home;  /* where it last ran, or NULL once it has ended: see below */
    struct weft__wakeup *joiner; /* the handle's, or see WEFT__JOINING */
    struct weft_scope *scopes;   /* the owner's: those that are open */
    uint32_t ticket;             /* the owner's: its place among the worker's queues */
    uint32_t flags;              /* constant */
    struct weft__strand strand;
};

/* Only the owner writes `home`, and atomically, since a dump may read it at any time. */

_Static_assert(offsetof(struct weft__task, state) == offsetof(struct weft__block, liveness),
               "a walker tells live tasks from free blocks by the state word");

/* Under the roster's lock. */
struct WEFT__WORD_ALIGNED weft__membership {
    struct weft__child_set *set;
    struct weft__list link;
};

/* Constant. */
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

/* Starts to load a task's record and first frame, or a free block that will be one, or nothing. */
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

/* Any thread that knows the task to be alive. */
void weft__task_wake(struct weft__task *task);
/* The same, after cancelling one of its regions. */
void weft__task_interrupt(struct weft__task *task);
void weft__task_cancel(struct weft__task *task, int error);

const char *weft__task_name(struct weft__task *task);

/* For the task's owner. Gives the frame of the program's own innermost await, which says more than
 * a line in the library. */
static inline const weft__frame *weft__program_frame(const struct weft__task *task)
{
    const weft__frame *frame = task->strand.frame;

    while (frame->caller && weft__frame_is_library(frame))
        frame = frame->caller;
    return frame;
}

/* Any thread. Visits each task with a reference held. That includes some that have ended. */
void weft__task_walk(struct weft__shared *shared, void (*visit)(struct weft__task *, void *context),
                     void *context);

static inline bool weft__task_is_abandoned(struct weft__task *task)
{
    return weft__first_frame(task)->cleanups & WEFT__FRAME_ABANDONED;
}

/* Gives a finished child, and its own reference, to its scope. */
void weft__scope_take_finished(struct weft__task *child);

/* The executor defines this. It hears of each poll that begins with an interruption. */
void weft__schedule_interrupted(struct weft__task *task);

/* join.c defines these, since it knows what a handle's owner waits on. */
void weft__task_after_finish(struct weft__task *task, enum weft__after_finish next);
void weft__task_drop_result(struct weft__task *task);

void weft__count_finished_outside(struct weft__shared *shared);

/* Hands on the result of a task whose first frame has ended. The task is not the caller's after. */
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

/* The same, and counts the task as ended, on a worker or off one. */
WEFT__INLINE void weft__task_finish(struct weft__context *here, struct weft__task *task)
{
    weft__task_hand_over_result(task);
    if (here->heap)
        weft__count_finished(here);
    else
        weft__count_finished_outside(here->shared);
}

#define WEFT__POLL_BUDGET 128

/* Runs an owned task. Returns true when it has ended, and weft__task_finish is due. */
WEFT__INLINE bool weft__task_poll(struct weft__context *here, struct weft__task *task)
{
    weft__store(&here->task, task, RELAXED);
    here->poll_state = (struct weft__context){.budget = WEFT__POLL_BUDGET}.poll_state;
    weft__inject_at_await();
    if (weft__unlikely(weft__state_begin_poll(&task->state)))
        weft__schedule_interrupted(task);
    return weft__strand_run(here, &task->strand);
}
