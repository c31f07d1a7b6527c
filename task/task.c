/* Freeing tasks, naming them, and walking over all of a runtime's. */
#include "task/task.h"

#include "task/scheduler.h"

void weft__task_free(struct weft__task *task)
{
    struct weft__heap *own = weft__own_heap();

    if (weft__unlikely(task->flags & WEFT__TASK_FAR_FRAME))
        weft__segments_free(own, weft__task_block_end(task)->next);
    weft__heap_free(own, task);
}

void weft__count_finished_outside(struct weft__shared *shared)
{
    weft__striped_add(&shared->finished);
    weft__schedule_progress(shared);
}

const char *weft__task_name(struct weft__task *task)
{
    if ((task->flags & WEFT__TASK_EXTRAS) && weft__task_extras(task)->name[0])
        return weft__task_extras(task)->name;
    return weft__first_frame(task)->function->name;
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

void weft__task_walk(struct weft__shared *shared, void (*visit)(struct weft__task *, void *context),
                     void *context)
{
    weft__pool_walk(shared->pool, visit_block, &(struct walk){visit, context});
}
