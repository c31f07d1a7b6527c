/* What a thread does as it drops a reactor's lock: it tells the owner of new work, and completes
 * the requests that have finished. */
#include "io/drivers/posix/reactor.h"

void weft__reactor_interrupt(struct weft__reactor *reactor)
{
    weft__count_system_call(&reactor->base);
    weft__poller_wake(&reactor->poller);
}

static int64_t next_due(const struct weft__reactor *reactor)
{
    if (!weft__list_is_empty(&reactor->runnable) || reactor->has_ring_cancellations)
        return 0;
    return weft__list_is_empty(&reactor->paused) ? WEFT__NEVER : reactor->resume_at;
}

struct weft__request *weft__reactor_unlock(struct weft__reactor *reactor)
{
    struct weft__request *finished = reactor->finished.first;
    int64_t due_at = next_due(reactor);
    bool is_sooner = due_at < weft__load(&reactor->due_at, RELAXED);

    weft__chain_init(&reactor->finished);
    weft__store(&reactor->due_at, due_at, RELAXED);
    weft__store(&reactor->expects_events,
                reactor->waiting > 0 || !weft__list_is_empty(&reactor->on_ring), RELAXED);
    weft__unlock(&reactor->lock);
    if (is_sooner && !(weft__worker_context() && weft__own_driver() == &reactor->base))
        weft__reactor_interrupt(reactor);
    return finished;
}

WEFT__OUT_OF_LINE static void release_handle_of(struct weft__request *request)
{
    struct weft__handle *handle = weft__operation_of(request)->handle;

    if (request->releases_handle)
        weft__handle_release(handle);
    if (request->retains_handle) {
        weft__lock(&handle->lock);
        weft__list_remove(&request->retainer_link);
        weft__unlock(&handle->lock);
        weft__handle_release(handle);
    }
}

bool weft__complete(struct weft__request *finished, const struct weft__request *own)
{
    bool has_own = false;

    for (struct weft__request *request = finished, *next; request; request = next) {
        next = request->next;
        if (weft__unlikely(request->retains_handle | request->releases_handle))
            release_handle_of(request);
        if (request == own)
            has_own = true;
        else
            weft__wakeup_fire(&weft__operation_of(request)->completed);
    }
    return has_own;
}
