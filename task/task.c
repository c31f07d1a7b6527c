/* A task's life: its end and its last reference. */
#include "task/task.h"

#include "task/scheduler.h"

void weft__task_free(struct weft__task *task)
{
    struct weft__heap *own = weft__own_heap();

    if (weft__unlikely(task->flags & WEFT__TASK_FAR_FRAME))
        weft__segments_free(own, weft__task_block_end(task)->next);
    weft__heap_free(own, task);
}

void weft__count_finished_outside(struct weft__host *host)
{
    /* Pairs with weft__registry_is_drained. */
    weft__fetch_add(&host->finished, 1, RELEASE);
    weft__schedule_progress(host);
}

void weft__task_discard(struct weft__host *host, struct weft__task *task)
{
    weft__region_release_tokens(task->first_frame);
    if (weft__load(&task->state, RELAXED) & WEFT__HANDLE)
        weft__task_release(task);
    weft__task_release(task);
    weft__count_finished_outside(host);
}

void weft__task_drop_result(struct weft__task *task)
{
    if (weft__task_has_destructor(task) && !weft__task_is_abandoned(task))
        weft__task_extras(task)->drop_result(weft__frame_result(task->first_frame));
}

void weft__task_hand_on(struct weft__task *task, enum weft__after_finish next)
{
    if (next == WEFT__FINISH_FIRE_JOINER) {
        weft__wakeup_fire(task->joiner);
    } else {
        weft__task_drop_result(task);
        weft__task_release(task);
    }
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
