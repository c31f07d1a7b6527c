/* The two ways to start a blocking job: awaiting it, and spawning it. */
#include "blocking/pool.h"
#include "task/await.h"
#include "task/create.h"
#include "task/join.h"

#include <weft/blocking.h>

enum stage {
    START,
    YIELDED,
    WAITING,
    WAITING_CANCELLED
};

struct offload {
    struct weft__blocking_submitter submitter;
    struct weft__wakeup ended;
};

_Static_assert(sizeof(struct offload) <= WEFT__OFFLOAD_STATE_WORDS * sizeof(uint64_t),
               "programs reserve a fixed size for an offload");

int weft__spawn_blocking(weft_runtime *runtime, const weft__call *job, void *handle,
                         const weft_spawn_options *options, size_t options_size)
{
    struct weft__host *host = weft__host_of(runtime);
    struct weft__task_plan plan = {.call = job,
                                   .flags = WEFT__TASK_BLOCKING,
                                   .has_handle = handle != NULL,
                                   .options = options,
                                   .options_size = options_size};
    struct weft__task *task;

    weft__handle_write(handle, NULL);
    if (!runtime)
        return -EINVAL;

    int status = weft__task_create(host, &plan, &task);
    if (status < 0)
        return status;
    weft__handle_write(handle, task);
    if ((status = weft__blocking_submit(host->blocking, task, NULL)) < 0) {
        weft__handle_write(handle, NULL);
        weft__task_discard(host, task);
    }
    return status;
}

static int start(struct weft__context *here, struct offload *offload, const weft__call *job)
{
    struct weft__task_plan plan = {.call = job,
                                   .flags = WEFT__TASK_BLOCKING | WEFT__TASK_AWAITED,
                                   .has_handle = true,
                                   .inherits = here->strand->region};
    int status = weft__cancel_error_in(here);

    if (status < 0 || (status = weft__task_create(here->host, &plan, &offload->submitter.job)) < 0)
        return status;
    weft__list_init(&offload->submitter.link);
    weft__wakeup_init(&offload->ended, here->task);
    weft__join_begin(offload->submitter.job, &offload->ended);
    status =
        weft__blocking_submit(here->host->blocking, offload->submitter.job, &offload->submitter);
    if (status < 0)
        weft__task_discard(here->host, offload->submitter.job);
    return status;
}

static weft__step finish(weft__frame *frame, int status)
{
    *(int *)weft__frame_result(frame) = status;
    return (weft__step){NULL};
}

weft__step weft__offload_step(weft__frame *frame, void *awaited_result)
{
    struct weft__context *here = weft__here;
    struct offload *offload = weft__wrapper_state(frame);
    void **result = (void **)(void *)(frame + 1);
    int error;

    (void)awaited_result;
    if (frame->resume == START && weft__spend_budget()) {
        frame->resume = YIELDED;
    } else if (frame->resume < WAITING) {
        if ((error = start(here, offload, (const weft__call *)(void *)(result + 1))) < 0)
            return finish(frame, error);
        frame->resume = WAITING;
    } else if (weft__wakeup_fired(&offload->ended)) {
        return finish(frame, weft__join_collect(offload->submitter.job, *result));
    } else if (frame->resume == WAITING && (error = weft__cancel_error_in(here))) {
        if (weft__blocking_withdraw(here->host->blocking, &offload->submitter)) {
            weft__task_discard(here->host, offload->submitter.job);
            return finish(frame, error);
        }
        weft__task_cancel(offload->submitter.job, error);
        frame->resume = WAITING_CANCELLED;
    }
    return (weft__step){frame};
}
