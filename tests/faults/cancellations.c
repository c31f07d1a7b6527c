/* Cancelling as a task begins an operation, waits or resumes. The running task is told at that very
 * point, and the rest of the scenario through its first task. */
#include "base/injection.h"
#include "faults/site.h"
#include "task/task.h"

SITE(await, .is_cancellation = true, .reported = {ECANCELED, ETIMEDOUT});

/* Its handle keeps it until the runtime has drained. */
static struct weft__task *_Atomic root;

void aim_cancellation_at_caller(void)
{
    root = weft__here ? weft__here->task : NULL;
}

void weft__inject_at_await(void)
{
    struct weft__context *here = weft__task_context();
    int error = here ? strike_from(&await_site, 1) : 0;

    if (!error)
        return;
    weft__task_cancel(here->task, -error);
    if (root)
        weft__task_cancel(root, -error);
}
