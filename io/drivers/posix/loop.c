/* The methods of executor/driver.h: what a worker's loop asks of its reactor, and what the monitor
 * asks while that worker is stuck. */
#include "io/drivers/posix/loop.h"

#include "io/core/backend.h"
#include "io/drivers/posix/reactor.h"

#include <stdlib.h>

static struct weft__reactor *reactor_of(struct weft__driver *driver)
{
    return WEFT__CONTAINER(driver, struct weft__reactor, base.driver);
}

static void lock_and_collect(struct weft__reactor *reactor, const struct weft__events *events)
{
    weft__reactor_lock(reactor);
    if (events)
        weft__reactor_dispatch(reactor, events);
    weft__reactor_resume_paused(reactor);
    if (reactor->ring && (events || !weft__list_is_empty(&reactor->on_ring)))
        reactor->ring->reap(reactor);
}

/* Attempts `rest`, the requests of a batch that no io_uring has taken. Then it ends the attempts of
 * the whole batch, and completes the requests that have finished. */
static void finish_batch(struct weft__reactor *reactor, struct weft__request *rest)
{
    for (struct weft__request *request = rest; request; request = request->next) {
        struct weft__operation *operation = weft__operation_of(request);

        if (weft__unlikely(request->blocks)) {
            /* This thread must not block. The retry sends the request to the blocking pool. */
            request->avoids_ring = true;
            operation->result = WEFT__ATTEMPT_AGAIN;
        } else {
            weft__count_system_call(&reactor->base);
            operation->result = weft__opcode_info_of(operation)->attempt(operation);
        }
    }
    weft__reactor_lock(reactor);
    for (struct weft__request *request = rest, *next; request; request = next) {
        next = request->next;
        weft__request_end_attempt(request, weft__operation_of(request)->result);
    }
    if (reactor->ring)
        reactor->ring->reap(reactor);
    weft__complete(weft__reactor_unlock(reactor), NULL);
}

/* Only the owner may call this. It takes steps 2 to 6 of reactor.h for one batch. */
static void run_batch(struct weft__reactor *reactor, const struct weft__events *events)
{
    lock_and_collect(reactor, events);
    if (weft__unlikely(reactor->has_ring_cancellations)) {
        reactor->has_ring_cancellations = false;
        reactor->ring->cancel(reactor);
    }

    struct weft__request *batch = weft__reactor_take_batch(reactor);
    weft__complete(weft__reactor_unlock(reactor), NULL);
    if (batch)
        finish_batch(reactor, reactor->ring ? reactor->ring->submit(reactor, batch) : batch);
}

static int64_t next_event(struct weft__driver *driver)
{
    const struct weft__reactor *reactor = reactor_of(driver);

    return weft__reactor_has_submissions(reactor) ? 0 : weft__load(&reactor->due_at, RELAXED);
}

static void flush(struct weft__driver *driver)
{
    if (next_event(driver) != WEFT__NEVER)
        run_batch(reactor_of(driver), NULL);
}

static bool has_only_doorbell(const struct weft__events *events)
{
    return events->count == 0 || (events->count == 1 && !events->list[0].data.ptr);
}

static void poll_reactor(struct weft__driver *driver, unsigned most)
{
    struct weft__reactor *reactor = reactor_of(driver);

    if (reactor->has_waited) {
        reactor->has_waited = false;
    } else if (weft__load(&reactor->expects_events, RELAXED) ||
               weft__load(&reactor->is_embedded, RELAXED)) {
        weft__count_system_call(&reactor->base);
        weft__poller_poll(&reactor->poller, &reactor->events, most);
    } else {
        reactor->events.count = 0;
    }
    if (has_only_doorbell(&reactor->events))
        flush(driver);
    else
        run_batch(reactor, &reactor->events);
}

static void wait_for_events(struct weft__driver *driver, int64_t deadline)
{
    struct weft__reactor *reactor = reactor_of(driver);
    int64_t due_at = next_event(driver);

    if (due_at == 0 || (reactor->has_waited && reactor->events.count > 0))
        return;
    weft__count_system_call(&reactor->base);
    weft__poller_wait(&reactor->poller, &reactor->events, due_at < deadline ? due_at : deadline);
    reactor->has_waited = true;
}

static void interrupt(struct weft__driver *driver)
{
    weft__reactor_interrupt(reactor_of(driver));
}

static bool has_doorbell(const struct weft__events *events)
{
    for (int i = 0; i < events->count; i++) {
        if (!events->list[i].data.ptr)
            return true;
    }
    return false;
}

/* If the monitor received input, the bytes would only wait for their task, which may be pinned to
 * the stuck worker. So the monitor leaves them in the kernel, and wakes the task to submit again on
 * whichever worker runs it next. */
static void return_inputs_to_tasks(struct weft__reactor *reactor)
{
    struct weft__list *kept = &reactor->runnable;

    /* Returning a request may append the next waiter of its side to this list. */
    while (kept->next != &reactor->runnable) {
        struct weft__request *request = weft__request_at(kept->next);

        if (request->side && !weft__is_output(request)) {
            weft__request_take(request);
            weft__request_return_to_task(request);
        } else {
            kept = kept->next;
        }
    }
}

/* The monitor never submits to the io_uring, because a request there depends on the thread that
 * submitted it. Says whether more events may be waiting. */
static bool rescue_once(struct weft__reactor *reactor, bool *took_doorbell)
{
    struct weft__events events;

    weft__count_system_call(&reactor->base);
    weft__poller_poll(&reactor->poller, &events, WEFT__MOST_EVENTS);
    *took_doorbell |= has_doorbell(&events);
    lock_and_collect(reactor, &events);
    return_inputs_to_tasks(reactor);

    struct weft__request *batch = weft__reactor_take_batch(reactor);
    weft__complete(weft__reactor_unlock(reactor), NULL);
    if (batch)
        finish_batch(reactor, batch);
    return events.count == WEFT__MOST_EVENTS;
}

static void rescue(struct weft__driver *driver)
{
    enum {
        MOST_POLLS = 8 /* so that the monitor gets on to timers and to other workers */
    };
    bool took_doorbell = false;

    for (int i = 0; i < MOST_POLLS && rescue_once(reactor_of(driver), &took_doorbell); i++) {
    }
    /* The monitor has consumed a doorbell event that was meant for the owner. The owner may be
     * about to wait, so the monitor rings again. */
    if (took_doorbell)
        interrupt(driver);
}

/* Returns the handle's waiting requests to their tasks, and evicts each of its sides that is then
 * idle. Says whether the handle had a side here. */
static bool evict_handle(struct weft__reactor *reactor, struct weft__handle *handle)
{
    struct weft__side *sides = weft__posix_handle_of(handle)->sides;

    if (weft__load(&handle->backend, RELAXED) != reactor->base.backend ||
        (weft__load(&sides[WEFT__INPUT].home, RELAXED) != reactor &&
         weft__load(&sides[WEFT__OUTPUT].home, RELAXED) != reactor))
        return false;
    weft__lock(&handle->lock);
    weft__reactor_lock(reactor);
    for (struct weft__side *side = sides; side <= &sides[WEFT__OUTPUT]; side++) {
        if (weft__load(&side->home, RELAXED) != reactor)
            continue;
        for (struct weft__request *request = weft__side_take_waiters(side), *next; request;
             request = next) {
            next = request->next;
            weft__request_return_to_task(request);
        }
        if (weft__side_is_idle(side))
            weft__side_evict(handle, side);
    }

    struct weft__request *finished = weft__reactor_unlock(reactor);
    weft__unlock(&handle->lock);
    weft__complete(finished, NULL);
    return true;
}

static bool is_in_use(struct weft__reactor *reactor)
{
    weft__reactor_lock(reactor);

    bool is_used = reactor->sides > 0 || !weft__list_is_empty(&reactor->on_ring) ||
                   !weft__list_is_empty(&reactor->runnable);
    weft__complete(weft__reactor_unlock(reactor), NULL);
    return is_used;
}

static bool hand_over(struct weft__driver *driver)
{
    enum {
        /* These keep one call to about half a millisecond. */
        MOST_SLOTS = 16384,
        MOST_EVICTIONS = 256,
    };
    struct weft__reactor *reactor = reactor_of(driver);

    if (!is_in_use(reactor))
        return true;
    for (unsigned seen = 0, evicted = 0; seen < MOST_SLOTS && evicted < MOST_EVICTIONS; seen++) {
        struct weft__handle *handle = weft__handle_next(&reactor->next_to_evict);

        if (!handle) {
            reactor->next_to_evict = 0;
            break;
        }
        reactor->next_to_evict++;
        evicted += evict_handle(reactor, handle);
    }
    return !is_in_use(reactor);
}

static bool has_operations(struct weft__driver *driver)
{
    return next_event(driver) != WEFT__NEVER ||
           weft__load(&reactor_of(driver)->expects_events, RELAXED);
}

static int descriptor(struct weft__driver *driver)
{
    weft__store(&reactor_of(driver)->is_embedded, true, RELAXED);
    return reactor_of(driver)->poller.set;
}

static void destroy(struct weft__driver *driver)
{
    struct weft__reactor *reactor = reactor_of(driver);

    if (reactor->ring)
        reactor->ring->destroy(reactor);
    weft__poller_close(&reactor->poller);
    free(reactor);
}

static const struct weft__driver_methods methods = {
    .flush = flush,
    .poll = poll_reactor,
    .wait = wait_for_events,
    .interrupt = interrupt,
    .rescue = rescue,
    .hand_over = hand_over,
    .next_event = next_event,
    .has_operations = has_operations,
    .descriptor = descriptor,
    .destroy = destroy,
};

int weft__reactor_create(struct weft__backend *backend, size_t size, struct weft__reactor **created)
{
    struct weft__io_driver *base = weft__io_driver_create(backend, &methods, size);

    if (!base)
        return -ENOMEM;

    struct weft__reactor *reactor = reactor_of(&base->driver);
    int status = weft__poller_open(&reactor->poller);
    if (status < 0) {
        free(reactor);
        return status;
    }
    weft__list_init(&reactor->runnable);
    weft__list_init(&reactor->paused);
    weft__list_init(&reactor->on_ring);
    weft__chain_init(&reactor->finished);
    weft__store(&reactor->due_at, WEFT__NEVER, RELAXED);
    *created = reactor;
    return 0;
}
