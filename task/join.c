/* What a join handle can do: join, detach and cancel. */
#include "task/join.h"

#include "base/misuse.h"
#include "task/await.h"

int weft__join_collect(struct weft__task *task, void *result)
{
    weft__frame *frame = weft__first_frame(task);
    int status = weft__task_is_abandoned(task) ? -ENOMEM : 0;

    if (!result)
        weft__task_drop_result(task);
    else if (status == 0)
        weft__copy_value(result, weft__frame_result(frame), frame->function->result_size);
    weft__task_release(task);
    return status;
}

static struct weft__task *task_to_join(const void *handle, const char *call)
{
    struct weft__task *task = handle ? weft__handle_read(handle) : NULL;

    if (weft__unlikely(!task))
        weft__misuse(call, "the handle is empty: it was already joined or detached, or its spawn "
                           "failed; join each task once");
    if (weft__unlikely(weft__load(&task->state, RELAXED) & WEFT__JOINING))
        weft__misuse(call, "the task is already being joined; join each task once");
    return task;
}

static int collect_and_empty(void *handle, struct weft__task *task, void *result)
{
    weft__handle_write(handle, NULL);
    return weft__join_collect(task, result);
}

WEFT_ASYNC(int, join_slowly, ((void *, handle), (void *, result)),
           (struct weft__task * task; struct weft__wakeup ended;))
{
    WEFT_BEGIN;
    self->task = task_to_join(self->handle, "weft_join");
    WEFT__CHECKPOINT();
    if (weft__unlikely(self->task == weft__here->task))
        WEFT_RETURN(-EDEADLK);
    weft__wakeup_init(&self->ended, weft__here->task);
    if (weft__join_begin(self->task, &self->ended)) {
        for (;;) {
            WEFT_SUSPEND();
            if (weft__wakeup_fired(&self->ended))
                break;
            /* A join that is too late to withdraw succeeds, so it must not report the error. */
            if (weft__region_find_cancelled(weft__here->strand->region) &&
                weft__state_withdraw_join(&self->task->state))
                WEFT_RETURN(weft__cancel_error());
        }
    }
    WEFT_RETURN(collect_and_empty(self->handle, self->task, self->result));
}

WEFT__OUT_OF_LINE static weft__step free_and_end(struct weft__task *task)
{
    weft__task_free(task);
    return (weft__step){NULL};
}

/* The fast path of a join: the task has ended, has a small result and no other reference, and the
 * joiner has budget and is not cancelled. It makes only tail calls, so it saves no registers. */
static weft__step step_join(weft__frame *frame, void *awaited_result)
{
    struct join_slowly__frame *self = (struct join_slowly__frame *)(void *)frame;
    struct weft__context *here = weft__here;
    void *handle = self->handle, *result = self->result;
    struct weft__task *task = frame->line || !handle ? NULL : weft__handle_read(handle);

    if (weft__unlikely(
            WEFT__INJECTING || !task || !weft__state_is_only_result(&task->state) ||
            task->flags & (WEFT__TASK_EXTRAS | WEFT__TASK_FAR_FRAME) ||
            weft__task_is_abandoned(task) || here->budget <= 0 ||
            !weft__region_is_live_boundary(here->strand->region) ||
            (result && !weft__copy_word(result, weft__frame_result(weft__first_frame(task)),
                                        weft__first_frame(task)->function->result_size))))
        return join_slowly__step(frame, awaited_result);
    here->budget--;
    self->weft__result = 0;
    weft__handle_write(handle, NULL);
    weft__state_clear(&task->state);
    return weft__heap_give(here->heap, task) ? (weft__step){NULL} : free_and_end(task);
}

const weft__function weft__join__function =
    WEFT__DESCRIBE(struct join_slowly__frame, struct weft__join__arguments, step_join, "weft__join",
                   WEFT__BUILT_IN);

int weft__join_wait(void *handle, void *result, weft_time timeout)
{
    struct weft__task *task = task_to_join(handle, "weft_join_wait");
    struct weft__wakeup ended;

    if (weft__worker_context())
        return -EDEADLK;
    weft__wakeup_init(&ended, NULL);
    if (weft__join_begin(task, &ended) &&
        !weft__wakeup_wait(&ended, weft__wait_deadline(timeout))) {
        if (weft__state_withdraw_join(&task->state))
            return weft__wait_error(timeout);
        weft__wakeup_wait(&ended, WEFT__NEVER);
    }
    return collect_and_empty(handle, task, result);
}

void weft__detach(void *handle)
{
    if (!handle || !weft__handle_read(handle))
        return;

    struct weft__task *task = task_to_join(handle, "weft_detach");
    weft__handle_write(handle, NULL);
    if (weft__state_drop_handle(&task->state))
        weft__task_drop_result(task);
    weft__task_release(task);
}

void weft__cancel(struct weft_task *task)
{
    if (task)
        weft__task_cancel((struct weft__task *)(void *)task, -ECANCELED);
}

bool weft__is_finished(struct weft_task *task)
{
    return !task || weft__state_is_done(&((struct weft__task *)(void *)task)->state);
}

void weft__task_drop_result(struct weft__task *task)
{
    if (weft__task_has_destructor(task) && !weft__task_is_abandoned(task))
        weft__task_extras(task)->drop_result(weft__frame_result(weft__first_frame(task)));
}

void weft__task_after_finish(struct weft__task *task, enum weft__after_finish next)
{
    if (next == WEFT__FINISH_FIRE_JOINER) {
        weft__wakeup_continue(task->joiner);
    } else {
        weft__task_drop_result(task);
        weft__task_release(task);
    }
}
