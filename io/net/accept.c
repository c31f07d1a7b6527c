/* Accepting connections: from a multishot request, a single one, or a plain call. */
#include "io/net/socket.h"
#include "io/uring/acceptor.h"

static ssize_t accept_now(struct weft__operation *operation)
{
    return weft__system_result(
        accept4(operation->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

static void prepare_accept(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_accept(sqe, operation->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

/* Linux passes on the errors of a connection that died in the backlog, which say nothing about the
 * listener. The manual also lists EOPNOTSUPP, but a socket that cannot accept gives that for ever.
 */
static bool is_peers_failure(ssize_t result)
{
    switch (-result) {
    case ECONNABORTED:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETUNREACH:
    case ENONET:
    case ENOPROTOOPT:
    case EPROTO:
        return true;
    default:
        return false;
    }
}

static bool welcome(struct weft__operation *operation)
{
    weft_socket *peer = operation->data;

    if (is_peers_failure(operation->result))
        return true;
    /* A close shuts the listener down, which an accept that races with it sees as -EINVAL. */
    if (operation->result < 0 && !weft__load(&operation->handle->is_open, RELAXED))
        return true;
    operation->result =
        weft__handle_open(&peer->io, (int)operation->result, operation->handle->traits);
    return false;
}

static const struct weft__operation_kind accepting_one = {.attempt = accept_now,
                                                          .prepare = prepare_accept,
                                                          .proceed = welcome,
                                                          .opcode = IORING_OP_ACCEPT,
                                                          .events = POLLIN};
static const struct weft__operation_kind accepting_ahead = {.attempt = weft__acceptor_take,
                                                            .watch = weft__acceptor_start,
                                                            .proceed = welcome,
                                                            .events = POLLIN};

WEFT_ASYNC_DEFINE(int, weft_accept, ((weft_socket, listener), (weft_socket *, peer)),
                  (struct weft__operation operation; ssize_t result;))
{
    WEFT_BEGIN;
    *self->peer = (weft_socket){{0}};
    self->operation = (struct weft__operation){
        .kind = weft__backend_can(weft__own_backend(), IORING_OP_ACCEPT, WEFT__MULTISHOT_ACCEPT)
                    ? &accepting_ahead
                    : &accepting_one,
        .data = self->peer};
    WEFT_AWAIT(self->result, weft__perform(self->listener.io, &self->operation));
    WEFT_RETURN((int)self->result);
}
