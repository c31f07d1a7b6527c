/* Running a copy of one call on each worker. */
#include "executor/spawn.h"
#include "task/await.h"
#include "task/scope.h"

#include <weft/cancel.h>
#include <weft/worker.h>

static int spawn_copies(struct weft_scope *scope, const weft__call *call)
{
    struct weft__worker *own = weft__worker_of(weft__here);
    struct weft__registry *registry = own->registry;

    for (unsigned number = 0; number < registry->options.max_workers; number++) {
        struct weft__worker *worker = registry->workers[number];
        struct weft__task_plan plan = {.call = call, .flags = WEFT__TASK_PINNED};
        struct weft__task *copy;

        if (weft__service_status(&worker->service) != WEFT__SERVING)
            continue;

        int status = weft__scope_create_child(scope, &plan, &copy);
        if (status < 0)
            return status;
        if (weft__service_pin(&worker->service, WEFT__ANY_GENERATION)) {
            weft__assign(own, worker, copy);
            weft__scope_admit(scope, copy);
        } else {
            weft__task_discard(&registry->shared, copy);
        }
    }
    return 0;
}

WEFT_ASYNC(int, run_copies, ((const weft__call *, call)), (WEFT_SCOPE(void) scope; int status;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .cancel_on_error = true, .cancel_on_exit = true);
    if ((self->status = spawn_copies(WEFT__SCOPE(self->scope), self->call)) == 0)
        WEFT_AWAIT(self->status, weft_scope_join(self->scope));
    WEFT_RETURN(self->status);
}

weft__step weft__every_worker_step(weft__frame *frame, void *awaited_result)
{
    if (!frame->resume) {
        __auto_type copies = run_copies(weft__wrapper_inner(frame));
        weft__outcome outcome = weft__frame_call(frame, &copies.weft__head);

        frame->resume = 1;
        if (outcome.suspended)
            return (weft__step){outcome.suspended};
        awaited_result = outcome.result;
    }
    return weft__step_return(frame, awaited_result ? *(const int *)awaited_result : -ENOMEM);
}
