/* A task's life: its creation, its end and its last reference. */
#include "task/task.h"

#include "base/sized.h"
#include "task/scheduler.h"

enum {
    CALLEE_ROOM = 96, /* enough to sleep or join without a second segment */
    LARGEST_NEAR_FRAME = WEFT__SMALL_MAX - 512,
};

static void *allocate(struct weft__host *host, struct weft__context *worker, size_t size,
                      bool listed)
{
    if (!worker)
        return weft__pool_allocate(host->pool, size, listed);
    return listed ? weft__heap_allocate(worker->heap, size, true)
                  : weft__allocate(worker->heap, size);
}

static struct weft__segment_end *block_end(struct weft__task *task)
{
    return (struct weft__segment_end *)(void *)((char *)task + weft__slab_of(task)->block_size) - 1;
}

static void free_task(struct weft__task *task)
{
    struct weft__heap *own = weft__own_heap();

    if (weft__unlikely(task->flags & WEFT__TASK_FAR_FRAME))
        weft__segments_free(own, block_end(task)->next);
    weft__heap_free(own, task);
}

/* Allocates the record, with `record_size` bytes before the stack, and places the first frame. */
WEFT__INLINE struct weft__task *lay_out(struct weft__host *host, struct weft__context *worker,
                                        const weft__call *call, size_t record_size, uint32_t flags)
{
    size_t stack = weft__frame_space(call->function) + CALLEE_ROOM;
    bool near = stack <= LARGEST_NEAR_FRAME;
    struct weft__task *task = allocate(
        host, worker, record_size + (near ? stack : 0) + sizeof(struct weft__segment_end), true);

    if (weft__unlikely(!task))
        return NULL;

    struct weft__segment_end *end = block_end(task);
    void *space = (char *)task + record_size;

    end->next = NULL;
    if (weft__unlikely(!near)) {
        size_t size = sizeof(struct weft__segment) + stack + sizeof *end;

        if (!(end->next = weft__segment_init(allocate(host, worker, size, false), size))) {
            weft__heap_free(weft__own_heap(), task);
            return NULL;
        }
        flags |= WEFT__TASK_FAR_FRAME;
        space = end->next + 1;
        end = weft__segment_end(end->next);
    }
    task->flags = flags;
    task->first_frame = weft__frame_place(space, end, call, NULL);
    return task;
}

WEFT__OUT_OF_LINE static void store_extras(struct weft__task *task,
                                           const weft_spawn_options *options)
{
    struct weft__task_extras *extras = weft__task_extras(task);
    const char *name = options->name ? options->name : "";
    size_t length = strnlen(name, WEFT_NAME_MAX);

    /* Never cut a UTF-8 character in two. */
    while (length > 0 && (name[length] & 0xC0) == 0x80)
        length--;
    memcpy(extras->name, name, length);
    extras->name[length] = '\0';
    extras->drop_result = options->drop_result;
}

/* The runtime's own tasks and jobs may spawn while it shuts down. */
static bool admit_from_outside(struct weft__host *host)
{
    bool is_inside = weft__here && weft__here->host == host && weft__here->task;
    uint64_t seen = weft__load(&host->spawned, RELAXED);

    do {
        if ((seen & WEFT__HOST_CLOSED) && !is_inside)
            return false;
    } while (!weft__cas(&host->spawned, &seen, seen + 1, RELAXED, RELAXED));
    return true;
}

/* A shutdown cancels what it finds, but a clean-up section's helpers must be able to work. */
WEFT__COLD static void start_during_shutdown(struct weft__task *task, struct weft__context *worker)
{
    bool in_cleanup = false;

    if (worker && worker->task) {
        in_cleanup = worker->task->flags & WEFT__TASK_EXEMPT;
        for (struct weft__region *region = worker->strand->region; !in_cleanup;
             region = region->outer) {
            in_cleanup = region->shields > 0;
            if (region == &worker->task->strand.root)
                break;
            in_cleanup |= region->role == WEFT__ROLE_BOUNDARY;
        }
    }
    if (in_cleanup)
        task->flags |= WEFT__TASK_EXEMPT;
    else if (!(task->flags & WEFT__TASK_SUPERVISED))
        weft__region_cancel(&task->strand.root, -ECANCELED);
}

int weft__task_create(struct weft__host *host, const struct weft__task_plan *plan,
                      struct weft__task **created)
{
    struct weft__context *here = weft__worker_context();
    struct weft__context *worker = here && here->host == host ? here : NULL;
    size_t record_size = sizeof(struct weft__task);
    uint32_t flags = plan->flags;
    weft_spawn_options options;

    if (flags & WEFT__TASK_SCOPED)
        record_size += sizeof(struct weft__membership);
    if (weft__unlikely(plan->options)) {
        if (weft__copy_sized(&options, sizeof options, plan->options, plan->options_size) < 0)
            return -EINVAL;
        flags |= WEFT__TASK_EXTRAS;
        record_size += sizeof(struct weft__task_extras);
    }

    struct weft__task *task = lay_out(host, worker, plan->call, record_size, flags);
    if (weft__unlikely(!task))
        return -ENOMEM;
    if (weft__likely(worker && (worker->task || plan->inherits))) {
        weft__store(&worker->spawned, weft__load(&worker->spawned, RELAXED) + 1, RELAXED);
    } else if (!admit_from_outside(host)) {
        free_task(task);
        return -ESHUTDOWN;
    }

    int64_t now = worker ? worker->batch_start : weft__host_now(host);
    task->born = (uint32_t)((now - host->epoch) >> WEFT__AGE_SHIFT);
    task->home = NULL;
    task->scopes = NULL;
    weft__strand_init(&task->strand, task->first_frame, plan->inherits, WEFT__ROLE_BOUNDARY);
    if (weft__unlikely(plan->options))
        store_extras(task, &options);
    if (weft__unlikely(weft__load(&host->phase, RELAXED) == WEFT__PHASE_CANCELLING))
        start_during_shutdown(task, worker);
    /* Pairs with weft__state_try_retain. */
    weft__store(&task->state,
                WEFT__ACTIVE |
                    (plan->has_handle ? WEFT__HANDLE + 2 * WEFT__REFERENCE : WEFT__REFERENCE),
                RELEASE);
    *created = task;
    return 0;
}

static void count_finished_outside(struct weft__host *host)
{
    /* Pairs with weft__registry_is_drained. */
    weft__fetch_add(&host->finished, 1, RELEASE);
    weft__schedule_progress(host);
}

void weft__task_discard(struct weft__host *host, struct weft__task *task)
{
    if (weft__load(&task->state, RELAXED) & WEFT__HANDLE)
        weft__task_release(task);
    weft__task_release(task);
    count_finished_outside(host);
}

void weft__task_release(struct weft__task *task)
{
    if (weft__state_release(&task->state))
        free_task(task);
}

void weft__task_drop_result(struct weft__task *task)
{
    if (weft__unlikely(task->flags & WEFT__TASK_EXTRAS) && weft__task_extras(task)->drop_result &&
        !weft__task_is_abandoned(task))
        weft__task_extras(task)->drop_result(weft__frame_result(task->first_frame));
}

void weft__task_finish(struct weft__context *here, struct weft__task *task)
{
    if (task->flags & WEFT__TASK_SCOPED) {
        weft__scope_take_finished(task);
    } else {
        switch (weft__state_finish(&task->state)) {
        case WEFT__FINISH_FIRE_JOINER:
            weft__wakeup_fire(task->joiner);
            break;
        case WEFT__FINISH_DROP_RESULT:
            weft__task_drop_result(task);
            weft__task_release(task);
            break;
        case WEFT__FINISH_NOTHING:
            break;
        }
    }
    /* Pairs with weft__registry_is_drained. */
    if (weft__likely(here->heap))
        weft__store(&here->finished, weft__load(&here->finished, RELAXED) + 1, RELEASE);
    else
        count_finished_outside(here->host);
}

const char *weft__task_name(struct weft__task *task)
{
    if ((task->flags & WEFT__TASK_EXTRAS) && weft__task_extras(task)->name[0])
        return weft__task_extras(task)->name;
    return task->first_frame->function->name;
}

const char *weft_task_name(void)
{
    return weft__here && weft__here->task ? weft__task_name(weft__here->task) : NULL;
}

struct walk {
    void (*visit)(struct weft__task *, void *context);
    void *context;
};

static void visit_block(struct weft__block *block, void *context)
{
    const struct walk *walk = context;
    struct weft__task *task = (struct weft__task *)(void *)block;

    if (weft__state_try_retain(&task->state)) {
        walk->visit(task, walk->context);
        weft__task_release(task);
    }
}

void weft__task_walk(struct weft__host *host, void (*visit)(struct weft__task *, void *context),
                     void *context)
{
    weft__pool_walk(host->pool, visit_block, &(struct walk){visit, context});
}
