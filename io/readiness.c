/* Waiting until any descriptor is ready. */
#include "io/readiness.h"

#include "io/uring/receiver.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    BLOCKING_PATIENCE_MS = 50
};

int weft_pollable_open(weft_pollable *pollable, int descriptor)
{
    int copy = weft__system_status(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));

    pollable->io = (weft_io){0};
    if (copy < 0)
        return copy;

    int status = weft__handle_adopt(&pollable->io, copy, WEFT__POLLABLE);
    if (status < 0)
        close(copy);
    return status;
}

int weft__operation_poll(const struct weft__operation *operation)
{
    struct pollfd request = {operation->descriptor, (short)weft__operation_events(operation), 0};
    bool may_block = weft__operation_may_block(operation);

    if (poll(&request, 1, may_block ? BLOCKING_PATIENCE_MS : 0) < 0)
        return -errno;
    if (!request.revents)
        return may_block ? -EINTR : -EAGAIN;
    /* An error or a hang-up counts as ready for everything. */
    return request.revents & ~request.events ? request.events : request.revents;
}

static ssize_t look(struct weft__operation *operation)
{
    int ready = weft__operation_poll(operation);

    if (ready < 0)
        return ready;
    return (ready & POLLIN ? WEFT_READABLE : 0) | (ready & POLLOUT ? WEFT_WRITABLE : 0);
}

/* Bytes that were read ahead say nothing about writing. */
static bool look_beyond_receiver(struct weft__operation *operation)
{
    if (operation->result == WEFT_READABLE && operation->events & POLLOUT &&
        weft__is_read_ahead(operation)) {
        ssize_t ready = look(operation);

        operation->result |= ready > 0 ? ready : 0;
    }
    return false;
}

static const struct weft__operation_kind looking = {.attempt = look,
                                                    .proceed = look_beyond_receiver};

WEFT_ASYNC_DEFINE(int, weft_io_ready, ((weft_io, io), (unsigned, interest)),
                  (struct weft__operation operation; ssize_t result;))
{
    WEFT_BEGIN;
    if (self->interest == 0 || self->interest & ~(unsigned)(WEFT_READABLE | WEFT_WRITABLE))
        WEFT_RETURN(-EINVAL);
    self->operation =
        (struct weft__operation){.kind = &looking,
                                 .events = (self->interest & WEFT_READABLE ? POLLIN : 0) |
                                           (self->interest & WEFT_WRITABLE ? POLLOUT : 0)};
    WEFT_AWAIT(self->result, weft__perform(self->io, &self->operation));
    WEFT_RETURN((int)self->result);
}
