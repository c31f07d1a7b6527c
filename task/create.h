/* Creating a task. The usual case, in which a task spawns a small call with no options, is inline.
 * create.c handles the rest. */
#pragma once

#include "task/task.h"

/* A first frame that needs more than this gets a segment of its own: see WEFT__TASK_FAR_FRAME. */
#define WEFT__LARGEST_NEAR_FRAME (WEFT__SMALL_MAX - 512)

struct weft__task_plan {
    const weft__call *call;
    uint32_t flags; /* the group is inherited from the running task, so only a thief sets it here */
    bool has_handle;
    /* The region whose task-local values the task sees; it must outlive the task. */
    struct weft__region *inherits;
    const weft_spawn_options *options;
    size_t options_size;
};

int weft__task_create_slowly(struct weft__shared *shared, const struct weft__task_plan *plan,
                             struct weft__task **created);

/* The task's owner only. Says whether code in `region` is shielded, so that a shutdown spares what
 * it spawns. `ignored_sections` of the clean-up sections that are running there do not count. */
bool weft__is_shielded(const struct weft__task *task, const struct weft__region *region,
                       unsigned ignored_sections);

static inline size_t weft__record_size(uint32_t flags)
{
    return sizeof(struct weft__task) +
           (flags & WEFT__TASK_SCOPED ? sizeof(struct weft__membership) : 0);
}

static inline void weft__count_spawn(struct weft__context *worker)
{
    weft__store(&worker->spawned, weft__load(&worker->spawned, RELAXED) + 1, RELAXED);
}

WEFT__INLINE void weft__task_fill(struct weft__task *task, const struct weft__task_plan *plan,
                                  int64_t since_epoch)
{
    task->born = (uint32_t)(since_epoch >> WEFT__AGE_SHIFT);
    task->home = NULL;
    task->scopes = NULL;
    weft__strand_init(&task->strand, weft__first_frame(task), plan->inherits, WEFT__ROLE_BOUNDARY);
}

WEFT__INLINE struct weft__task *weft__task_publish(struct weft__task *task,
                                                   const struct weft__task_plan *plan)
{
    uint32_t holders = plan->has_handle ? WEFT__HANDLE + 2 * WEFT__REFERENCE : WEFT__REFERENCE;

    /* Pairs with weft__state_try_retain. */
    weft__store(&task->state, WEFT__ACTIVE | holders, RELEASE);
    return task;
}

/* In a task. Gives NULL in any unusual case, and the caller then uses weft__task_create_slowly. */
WEFT__INLINE struct weft__task *weft__task_create_quickly(struct weft__context *here,
                                                          const struct weft__task_plan *plan)
{
    const weft__function *function = plan->call->function;
    struct weft__shared *shared = here->shared;
    uint32_t flags = plan->flags | (here->task->flags & WEFT__TASK_GROUP);
    size_t record_size = weft__record_size(plan->flags);
    /* A frame that only the runtime can align has an `inline_size` that no block has room for. */
    uint64_t size = (uint64_t)function->inline_size + record_size +
                    weft__callee_room(shared, function) + sizeof(struct weft__segment_end);

    if (weft__unlikely(plan->options || size > WEFT__LARGEST_NEAR_FRAME ||
                       function->arguments_size > WEFT__FEW_ARGUMENT_BYTES ||
                       function->flags & WEFT__IS_REGION ||
                       weft__load(&shared->phase, RELAXED) != WEFT__PHASE_OPEN))
        return NULL;

    struct weft__task *task = weft__heap_take(here->heap, (size_t)size, true);
    if (weft__unlikely(!task))
        return NULL;

    /* Small blocks come in every multiple of 16 bytes, so their slab need not be asked. */
    struct weft__segment_end *end =
        weft__likely(size <= WEFT__LINEAR_MAX)
            ? (struct weft__segment_end *)(void *)((char *)task +
                                                   weft__round_up((size_t)size, 16)) -
                  1
            : weft__task_block_end(task);
    weft__frame *frame = (weft__frame *)(void *)((char *)task + record_size);

    /* Prefetch the next free block, or a burst of spawns would miss the cache on each one. */
    weft__warm(task->link.next, 0);
    end->next = NULL;
    task->flags = flags | (uint32_t)record_size << WEFT__FRAME_OFFSET_SHIFT;
    weft__count_spawn(here);
    weft__task_fill(task, plan, here->batch_start - shared->epoch);
    weft__frame_begin(frame, end, function, NULL);
    weft__assume(function->arguments_size <= WEFT__FEW_ARGUMENT_BYTES);
    weft__copy_arguments((char *)(frame + 1), (const char *)(plan->call + 1),
                         function->arguments_size);
    return weft__task_publish(task, plan);
}

/* Any thread. Makes an ACTIVE task that the caller owns, counts it as live, and leaves `home` to
 * the caller. Returns 0, -ENOMEM, -EINVAL or -ESHUTDOWN. */
WEFT__INLINE int weft__task_create(struct weft__shared *shared, const struct weft__task_plan *plan,
                                   struct weft__task **created)
{
    struct weft__context *here = weft__task_context();

    if (here && here->shared == shared && (*created = weft__task_create_quickly(here, plan)))
        return 0;
    return weft__task_create_slowly(shared, plan, created);
}

/* Undoes weft__task_create. */
void weft__task_discard(struct weft__shared *shared, struct weft__task *task);
