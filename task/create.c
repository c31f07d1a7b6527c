/* Creating a task in every case that the fast path in create.h leaves out. */
#include "task/create.h"

#include "base/sized.h"
#include "task/group.h"
#include "task/region_frame.h"

static void *allocate(struct weft__shared *shared, struct weft__context *worker, size_t size,
                      bool listed)
{
    if (!worker)
        return weft__pool_allocate(shared->pool, size, listed);
    return listed ? weft__heap_allocate(worker->heap, size, true)
                  : weft__allocate(worker->heap, size);
}

/* Allocates the record, with `record_size` bytes before the stack, and places the first frame. */
WEFT__INLINE struct weft__task *lay_out(struct weft__shared *shared, struct weft__context *worker,
                                        const weft__call *call, size_t record_size, uint32_t flags)
{
    size_t stack = weft__frame_space(call->function) + weft__callee_room(shared, call->function);
    bool near = stack <= WEFT__LARGEST_NEAR_FRAME;
    struct weft__task *task = allocate(
        shared, worker,
        record_size + (near ? stack : sizeof(uint64_t)) + sizeof(struct weft__segment_end), true);

    if (weft__unlikely(!task))
        return NULL;

    struct weft__segment_end *end = weft__task_block_end(task);
    void *space = (char *)task + record_size;

    /* Prefetch the block for the next spawn, since another processor probably used it last. */
    weft__task_warm(task->link.next);
    weft__warm(task->link.next, (char *)end - (char *)task);
    end->next = NULL;
    if (weft__unlikely(!near)) {
        size_t size = sizeof(struct weft__segment) + stack + sizeof *end;

        if (!(end->next = weft__segment_init(allocate(shared, worker, size, false), size))) {
            weft__heap_free(weft__own_heap(), task);
            return NULL;
        }
        flags |= WEFT__TASK_FAR_FRAME;
        space = end->next + 1;
        end = weft__segment_end(end->next);
    }

    weft__frame *frame = weft__frame_place(space, end, call, NULL);
    size_t offset = near ? (size_t)((char *)frame - (char *)task) : record_size;

    task->flags = flags | (uint32_t)offset << WEFT__FRAME_OFFSET_SHIFT;
    if (weft__unlikely(!near))
        *(weft__frame **)weft__first_frame_place(task) = frame;
    return task;
}

WEFT__OUT_OF_LINE static void store_extras(struct weft__task *task,
                                           const weft_spawn_options *options)
{
    struct weft__task_extras *extras = weft__task_extras(task);
    const char *name = options->name ? options->name : "";
    size_t length = strnlen(name, WEFT_TASK_NAME_MAX);

    /* Never cut a UTF-8 character in two. */
    while (length > 0 && (name[length] & 0xC0) == 0x80)
        length--;
    memcpy(extras->name, name, length);
    extras->name[length] = '\0';
    extras->drop_result = options->drop_result;
}

/* The runtime's own tasks and jobs may spawn while it shuts down. */
static bool admit_from_outside(struct weft__shared *shared)
{
    if (!weft__here || weft__here->shared != shared || !weft__here->task)
        return weft__striped_add_if_open(&shared->spawned);
    weft__striped_add(&shared->spawned);
    return true;
}

bool weft__is_shielded(const struct weft__task *task, const struct weft__region *region,
                       unsigned ignored_sections)
{
    if (task->flags & WEFT__TASK_EXEMPT)
        return true;
    for (; region->running_cleanups <= ignored_sections;
         region = region->outer, ignored_sections = 0) {
        if (region == &task->strand.root)
            return false;
        if (region->role == WEFT__ROLE_BOUNDARY)
            break;
    }
    return true;
}

/* A task that is spawned while a shutdown is cancelling starts cancelled. The exception is one that
 * shielded code spawns, because a clean-up section may need it to do its work. */
WEFT__COLD static void start_during_shutdown(struct weft__task *task, struct weft__context *worker)
{
    /* The parent of an awaited child has set WEFT__TASK_EXEMPT if it applies. The running task may
     * be a different one, or in a different region. */
    if (task->flags & WEFT__TASK_AWAITED)
        return;
    if (worker && worker->task && weft__is_shielded(worker->task, worker->strand->region, 0))
        task->flags |= WEFT__TASK_EXEMPT;
    else if (!(task->flags & WEFT__TASK_SUPERVISED))
        weft__region_cancel(&task->strand.root, -ECANCELED);
}

/* Ages are coarse, so a precise clock would be wasted. */
static int64_t birth_time(const struct weft__shared *shared, const struct weft__context *worker)
{
    if (worker)
        return worker->batch_start;

    int64_t now = shared->has_virtual_time ? weft__runtime_now(shared) : weft__coarse_clock();
    return now > shared->epoch ? now : shared->epoch;
}

int weft__task_create_slowly(struct weft__shared *shared, const struct weft__task_plan *plan,
                             struct weft__task **created)
{
    struct weft__context *here = weft__worker_context();
    struct weft__context *worker = here && here->shared == shared ? here : NULL;
    size_t record_size = weft__record_size(plan->flags);
    uint32_t flags = plan->flags;
    weft_spawn_options options;

    if (plan->options) {
        if (weft__copy_sized(&options, sizeof options, plan->options, plan->options_size) < 0)
            return -EINVAL;
        if (options.group && options.group->shared != shared)
            return -EINVAL;
        flags |= WEFT__TASK_EXTRAS;
        record_size += sizeof(struct weft__task_extras);
    }
    if (plan->options && options.group)
        flags |= options.group->number << WEFT__GROUP_SHIFT;
    else if (weft__here && weft__here->shared == shared && weft__here->task)
        flags |= weft__here->task->flags & WEFT__TASK_GROUP;

    struct weft__task *task = lay_out(shared, worker, plan->call, record_size, flags);
    if (weft__unlikely(!task))
        return -ENOMEM;
    if (worker && (worker->task || plan->inherits)) {
        weft__count_spawn(worker);
    } else if (!admit_from_outside(shared)) {
        weft__task_free(task);
        return -ESHUTDOWN;
    }
    weft__task_fill(task, plan, birth_time(shared, worker) - shared->epoch);
    weft__region_retain_tokens(weft__first_frame(task));
    if (plan->options)
        store_extras(task, &options);
    if (weft__unlikely(weft__load(&shared->phase, RELAXED) == WEFT__PHASE_CANCELLING))
        start_during_shutdown(task, worker);
    *created = weft__task_publish(task, plan);
    return 0;
}

void weft__task_discard(struct weft__shared *shared, struct weft__task *task)
{
    weft__region_release_tokens(weft__first_frame(task));
    if (weft__load(&task->state, RELAXED) & WEFT__HANDLE)
        weft__task_release(task);
    weft__task_release(task);
    weft__count_finished_outside(shared);
}
