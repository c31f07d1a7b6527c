/* Readiness, by a poll that does not wait. */
#include "io/drivers/posix/readiness.h"

#include <poll.h>

/* Takes and gives a mask of enum weft_readiness. With nothing ready, it gives -EAGAIN. */
static int poll_now(const struct weft__operation *operation, unsigned interest)
{
    struct pollfd request = {.fd = weft__descriptor_of(operation),
                             .events = (short)((interest & WEFT_READABLE ? POLLIN : 0) |
                                               (interest & WEFT_WRITABLE ? POLLOUT : 0))};

    if (poll(&request, 1, 0) < 0)
        return -errno;
    /* An error or a hang-up counts as ready for everything. */
    if (request.revents & ~request.events)
        return (int)interest;
    return ((request.revents & POLLIN ? WEFT_READABLE : 0) |
            (request.revents & POLLOUT ? WEFT_WRITABLE : 0))
               ?: -EAGAIN;
}

ssize_t weft__attempt_ready(struct weft__operation *operation)
{
    return poll_now(operation, operation->interest);
}

ssize_t weft__attempt_hang_up(struct weft__operation *operation)
{
    struct pollfd request = {.fd = weft__descriptor_of(operation), .events = POLLRDHUP};

    if (poll(&request, 1, 0) < 0)
        return -errno;
    /* On a socket, POLLERR alone may be only a notice in its error queue. On a pipe it means that
     * the reader has gone. */
    if (!(weft__request_of(operation)->traits & WEFT__NOT_SOCKET))
        request.revents &= ~POLLERR;
    return request.revents ? 0 : -EAGAIN;
}

int weft__check_blocking(struct weft__operation *operation, enum weft__direction direction)
{
    const struct weft__request *request = weft__request_of(operation);

    if (!request->blocks || !request->side)
        return 0;

    int ready = poll_now(operation, direction == WEFT__INPUT ? WEFT_READABLE : WEFT_WRITABLE);
    return ready < 0 ? ready : 0;
}
