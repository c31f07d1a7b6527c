/* Waiting until any descriptor is ready. */
#include "io/operation.h"

#include <fcntl.h>
#include <unistd.h>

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

static ssize_t look(struct weft__operation *operation)
{
    struct pollfd request = {operation->descriptor, operation->events, 0};

    if (poll(&request, 1, 0) < 0)
        return -errno;
    if (!request.revents)
        return -EAGAIN;

    int ready = request.revents & ~request.events ? request.events : request.revents;
    return (ready & POLLIN ? WEFT_READABLE : 0) | (ready & POLLOUT ? WEFT_WRITABLE : 0);
}

static const struct weft__operation_kind looking = {.attempt = look};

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
