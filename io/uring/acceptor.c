/* Multishot accept. The listener's lock guards its acceptor, and a running request counts as one of
 * the listener's users. Connections queue through their own handle records, so none needs memory.
 */
#include "io/uring/acceptor.h"

#include "io/uring/ring.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    /* Past this, connections are left to the kernel's backlog, which pushes back on clients. */
    LONGEST_BACKLOG = 64
};

struct weft__acceptor {
    struct weft__operation request;
    struct weft__uring *running_on; /* or NULL */
    struct weft__handle *oldest, **end;
    unsigned backlog;
    int error; /* for the next accept */
};

static void prepare(struct weft__operation *request, struct io_uring_sqe *sqe)
{
    io_uring_prep_multishot_accept(sqe, request->descriptor, NULL, NULL,
                                   SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static int enqueue(struct weft__acceptor *acceptor, int descriptor)
{
    struct weft__handle *record = weft__handle_reserve(descriptor);

    if (!record) {
        close(descriptor);
        return -ENOMEM;
    }
    /* Its lock orders this after the number's last use. No thread holds it and wants another. */
    weft__lock(&record->lock);
    record->descriptor = descriptor;
    record->next_accepted = NULL;
    weft__unlock(&record->lock);
    *acceptor->end = record;
    acceptor->end = &record->next_accepted;
    acceptor->backlog++;
    return 0;
}

static int dequeue(struct weft__acceptor *acceptor)
{
    struct weft__handle *record = acceptor->oldest;

    weft__lock(&record->lock);
    int descriptor = record->descriptor;
    if (!(acceptor->oldest = record->next_accepted))
        acceptor->end = &acceptor->oldest;
    weft__unlock(&record->lock);
    acceptor->backlog--;
    return descriptor;
}

static enum weft__repetition deliver(struct weft__operation *request, int result, bool is_last)
{
    struct weft__acceptor *acceptor = WEFT__CONTAINER(request, struct weft__acceptor, request);
    struct weft__handle *listener = request->handle;

    weft__lock(&listener->lock);

    int status = result < 0 ? result : enqueue(acceptor, result);
    /* With nobody to tell, an error would be stale by the time that someone asked. */
    if (status < 0 && weft__load(&listener->is_open, RELAXED) &&
        !weft__list_is_empty(&listener->operations))
        acceptor->error = status;
    weft__handle_signal(listener, POLLIN);

    bool has_room = acceptor->backlog < LONGEST_BACKLOG;
    if (is_last) {
        acceptor->running_on = NULL;
        weft__handle_release_locked(listener);
    } else {
        weft__unlock(&listener->lock);
    }
    return has_room ? WEFT__KEEP_GOING : WEFT__STOP_REPEATING;
}

static const struct weft__operation_kind accepting = {.prepare = prepare, .repeat = deliver};

ssize_t weft__acceptor_take(struct weft__operation *accept)
{
    struct weft__handle *listener = accept->handle;
    int result = -EAGAIN;

    weft__lock(&listener->lock);

    struct weft__acceptor *acceptor = listener->acceptor;
    bool is_running = acceptor && acceptor->running_on;
    if (acceptor && acceptor->oldest) {
        result = dequeue(acceptor);
    } else if (acceptor && acceptor->error) {
        result = acceptor->error;
        acceptor->error = 0;
    }
    weft__unlock(&listener->lock);
    if (result != -EAGAIN || is_running)
        return result;
    weft__count_system_call(weft__own_driver());
    return weft__system_result(
        accept4(accept->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

static struct weft__acceptor *create(struct weft__handle *listener)
{
    struct weft__acceptor *acceptor = malloc(sizeof *acceptor);

    if (acceptor)
        *acceptor = (struct weft__acceptor){
            .request = {.kind = &accepting, .handle = listener, .descriptor = listener->descriptor},
            .end = &acceptor->oldest};
    return acceptor;
}

/* The ring's lock comes first, so that a close cannot find the request claimed but not yet queued.
 */
int weft__acceptor_start(struct weft__operation *accept)
{
    struct weft__handle *listener = accept->handle;
    struct weft__uring *ring = weft__own_ring();
    int status = 0;

    weft__lock(&ring->lock);
    weft__lock(&listener->lock);
    if (!listener->acceptor && !(listener->acceptor = create(listener))) {
        status = -ENOMEM;
    } else if (!listener->acceptor->running_on && weft__load(&listener->is_open, RELAXED)) {
        listener->acceptor->running_on = ring;
        listener->users++;
        weft__uring_submit_locked(ring, &listener->acceptor->request);
    }
    weft__unlock(&listener->lock);
    weft__unlock(&ring->lock);
    return status;
}

void weft__acceptor_stop(struct weft__handle *listener)
{
    struct weft__acceptor *acceptor = listener->acceptor;
    struct weft__uring *ring = acceptor->running_on;

    if (!ring)
        return;
    /* The request keeps the socket alive a little longer, but the port should be free now. */
    if (!listener->is_shared)
        shutdown(listener->descriptor, SHUT_RDWR);
    weft__unlock(&listener->lock);
    weft__uring_cancel(ring, &acceptor->request);
    weft__lock(&listener->lock);
}

void weft__acceptor_destroy(struct weft__acceptor *acceptor)
{
    while (acceptor->oldest)
        close(dequeue(acceptor));
    free(acceptor);
}
