/* The slow paths of a wait: trying again, withdrawing, and blocking a thread. */
#include "sync/wait.h"

int weft__wait_resume(const struct weft__wait_methods *methods, void *request,
                      struct weft__waiter *waiter, bool is_fired)
{
    if (!is_fired) {
        /* weft__cancel_error records the error as reported, so it is called only once the waiter
         * has withdrawn. */
        if (!weft__region_find_cancelled(weft__here->strand->region) ||
            !methods->withdraw(request, waiter))
            return WEFT__MUST_WAIT;
        return weft__cancel_error();
    }

    int error = weft__cancel_error();
    if (error) {
        if (methods->decline)
            methods->decline(request);
        return error;
    }
    weft__wakeup_init(&waiter->wakeup, waiter->wakeup.task);
    return methods->attempt(request, waiter, true);
}

int weft__wait_blocking(const struct weft__wait_methods *methods, void *request, int64_t timeout)
{
    struct weft__waiter waiter = {.claim = NULL};
    int64_t deadline = 0;

    if (weft__worker_context())
        return -EDEADLK;
    for (bool again = false;; again = true) {
        weft__wakeup_init(&waiter.wakeup, NULL);

        int status = methods->attempt(request, &waiter, again);
        if (status != WEFT__MUST_WAIT)
            return status;
        if (!again)
            deadline = weft__wait_deadline(timeout);
        if (!weft__wakeup_wait(&waiter.wakeup, deadline)) {
            if (methods->withdraw(request, &waiter))
                return weft__wait_error(timeout);
            weft__wakeup_wait(&waiter.wakeup, WEFT__NEVER);
        }
        status = weft__wait_status(methods, request, &waiter);
        if (status != WEFT__TRY_AGAIN)
            return status;
    }
}
