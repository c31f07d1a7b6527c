/* Multishot receive. The socket's lock guards its receiver, and a running request counts as one of
 * the socket's users. Bytes queue in the buffers that they came in. */
#include "io/uring/receiver.h"

#include "io/uring/ring.h"

enum {
    /* Past this, bytes are left in the socket, which pushes back on the peer. */
    LONGEST_BACKLOG = 4
};

/* Beside longer polls the gain is nothing, and a task that is stolen must stop the request. */
#define LONGEST_WORK_THAT_GAINS WEFT_US(25)

unsigned weft__messages_before_reading_ahead = 8;

struct weft__receiver {
    struct weft__operation request, watch;
    unsigned unfinished;            /* of those two; under the ring's lock */
    struct weft__uring *running_on; /* or NULL */
    struct weft__link *oldest, **end;
    unsigned backlog;
    int error;   /* comes after the backlog */
    size_t used; /* the exclusive reader's: bytes of the oldest buffer */
};

static weft_buffer *oldest_of(const struct weft__receiver *receiver)
{
    return &WEFT__CONTAINER(receiver->oldest, struct weft__buffer, link)->visible;
}

static void enqueue(struct weft__receiver *receiver, weft_buffer *buffer, size_t length)
{
    struct weft__link *link = &weft__buffer_of(buffer)->link;

    buffer->length = length;
    link->next = NULL;
    *receiver->end = link;
    receiver->end = &link->next;
    receiver->backlog++;
}

static weft_buffer *dequeue(struct weft__receiver *receiver)
{
    weft_buffer *buffer = oldest_of(receiver);

    if (!(receiver->oldest = receiver->oldest->next))
        receiver->end = &receiver->oldest;
    receiver->backlog--;
    return buffer;
}

static void prepare(struct weft__operation *request, struct io_uring_sqe *sqe)
{
    io_uring_prep_recv_multishot(sqe, request->descriptor, NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = WEFT__RECEIVE_GROUP;
}

/* The kernel reports a socket's error only once. It repeats the end of a stream, and the next
 * single receive will meet whatever else is still wrong. */
static bool is_sockets_error(int result)
{
    return result < 0 && result != -ECANCELED && result != -ENOBUFS && result != -ENOMEM &&
           result != -EINTR && result != -EAGAIN && result != -EINVAL;
}

/* The request and its watch end together. The receiver may be gone afterwards. */
static void end_one(struct weft__receiver *receiver, struct weft__operation *other)
{
    struct weft__handle *socket = other->handle;

    if (--receiver->unfinished > 0) {
        weft__uring_cancel_locked(other->ring, other);
        return;
    }
    weft__lock(&socket->lock);
    receiver->running_on = NULL;
    weft__handle_signal(socket, POLLIN);
    weft__handle_release_locked(socket);
}

static enum weft__repetition deliver(struct weft__operation *request, int result, bool is_last)
{
    struct weft__receiver *receiver = WEFT__CONTAINER(request, struct weft__receiver, request);
    struct weft__handle *socket = request->handle;

    if (weft__unlikely(result == -ENOBUFS))
        weft__buffer_ring_want_more(&request->ring->receive_buffers);
    weft__lock(&socket->lock);
    if (weft__likely(result > 0))
        enqueue(receiver, request->buffer, (size_t)result);
    else if (is_sockets_error(result))
        receiver->error = result;
    weft__handle_signal(socket, POLLIN);

    /* A full buffer means a bulk transfer, which gains little and could run far ahead. */
    bool has_room = receiver->backlog < LONGEST_BACKLOG && result < (int)WEFT__RECEIVE_BUFFER_SIZE;
    weft__unlock(&socket->lock);
    if (weft__unlikely(is_last))
        end_one(receiver, &receiver->watch);
    return has_room ? WEFT__KEEP_GOING : WEFT__STOP_REPEATING;
}

static const struct weft__operation_kind receiving = {.prepare = prepare, .repeat = deliver};

/* A kernel may merge the wake-ups of some bytes and of a reset just behind them, and the request
 * then takes the bytes and sleeps for ever. So a poll, which bytes do not wake, ends it. */
static void prepare_watch(struct weft__operation *watch, struct io_uring_sqe *sqe)
{
    io_uring_prep_poll_add(sqe, watch->descriptor, POLLERR | POLLHUP | POLLRDHUP);
}

static enum weft__repetition notice_end(struct weft__operation *watch, int result, bool is_last)
{
    struct weft__receiver *receiver = WEFT__CONTAINER(watch, struct weft__receiver, watch);

    (void)result, (void)is_last;
    end_one(receiver, &receiver->request);
    return WEFT__STOP_REPEATING;
}

static const struct weft__operation_kind watching = {.prepare = prepare_watch,
                                                     .repeat = notice_end};

static struct weft__receiver *create(struct weft__handle *socket)
{
    struct weft__receiver *receiver = weft__allocate(weft__here->heap, sizeof *receiver);

    if (receiver)
        *receiver = (struct weft__receiver){
            .request = {.kind = &receiving, .handle = socket, .descriptor = socket->descriptor},
            .watch = {.kind = &watching, .handle = socket, .descriptor = socket->descriptor},
            .end = &receiver->oldest};
    return receiver;
}

static bool would_gain(const struct weft__handle *socket)
{
    return socket->short_messages >= weft__messages_before_reading_ahead &&
           (weft__messages_before_reading_ahead == 0 ||
            weft__worker_of(weft__here)->mean_work < LONGEST_WORK_THAT_GAINS);
}

/* The ring's lock comes first, so that a close cannot find the request claimed but not yet queued.
 */
bool weft__receiver_start(struct weft__operation *receive)
{
    struct weft__handle *socket = receive->handle;
    struct weft__uring *ring = weft__own_ring();

    if (!(socket->traits & WEFT__SHORT_READ_DRAINS) || !would_gain(socket))
        return false;
    socket->short_messages = 0;
    weft__lock(&ring->lock);
    weft__lock(&socket->lock);

    bool starts = weft__load(&socket->is_open, RELAXED) && !socket->is_shared &&
                  !socket->is_polled && ring->receive_buffers.stock > 0 &&
                  (socket->receiver || (socket->receiver = create(socket)));
    if (starts) {
        socket->receiver->running_on = ring;
        socket->receiver->unfinished = 2;
        socket->users++;
        weft__store(&socket->is_read_ahead, true, RELAXED);
        weft__uring_submit_locked(ring, &socket->receiver->request);
        weft__uring_submit_locked(ring, &socket->receiver->watch);
    }
    weft__unlock(&socket->lock);
    weft__unlock(&ring->lock);
    return starts;
}

void weft__receiver_stop(struct weft__handle *handle)
{
    struct weft__uring *ring = handle->receiver ? handle->receiver->running_on : NULL;

    if (!ring)
        return;
    weft__unlock(&handle->lock);
    weft__uring_cancel(ring, &handle->receiver->request);
    weft__lock(&handle->lock);
}

/* A runtime on its caller's thread may not run again for long, and until then the request keeps the
 * socket alive. But the peer should hear now, unless it is meant to get a reset. */
static void tell_peer_early(const struct weft__handle *socket, const struct weft__uring *ring)
{
    struct linger linger;

    if (!weft__worker_context() && ring->base.backend->registry->options.on_caller_thread &&
        !socket->is_shared &&
        getsockopt(socket->descriptor, SOL_SOCKET, SO_LINGER, &linger,
                   &(socklen_t){sizeof linger}) == 0 &&
        !linger.l_onoff)
        shutdown(socket->descriptor, SHUT_WR);
}

void weft__receiver_close(struct weft__handle *handle)
{
    if (handle->receiver->running_on)
        tell_peer_early(handle, handle->receiver->running_on);
    weft__receiver_stop(handle);
}

static ssize_t hand_over(struct weft__receiver *receiver, struct weft__operation *receive)
{
    weft_buffer *buffer = receive->buffer = dequeue(receiver);

    if (weft__unlikely(receiver->used > 0))
        memmove(buffer->data, buffer->data + receiver->used, buffer->length -= receiver->used);
    receiver->used = 0;
    return (ssize_t)buffer->length;
}

/* Only the exclusive reader takes a buffer out, so it can copy without the lock. */
static ssize_t copy_out(struct weft__receiver *receiver, struct weft__operation *read)
{
    weft_buffer *buffer = oldest_of(receiver);

    weft__unlock(&read->handle->lock);
    ssize_t result =
        read->kind->absorb(read, buffer->data + receiver->used, buffer->length - receiver->used);
    weft__lock(&read->handle->lock);
    if (result > 0 && (receiver->used += (size_t)result) == buffer->length) {
        receiver->used = 0;
        dequeue(receiver);
        weft_buffer_release(&buffer);
    }
    return result;
}

static ssize_t take_next(struct weft__receiver *receiver, struct weft__operation *operation)
{
    int error = receiver->error;

    if (weft__likely(receiver->oldest && operation->kind->takes_buffer))
        return hand_over(receiver, operation);
    if (!operation->holds)
        return operation->kind->events ? -EINVAL : WEFT_READABLE;
    if (receiver->oldest)
        return operation->kind->absorb ? copy_out(receiver, operation) : -EINVAL;
    receiver->error = 0;
    return error;
}

void weft__receiver_take(struct weft__operation *operation)
{
    struct weft__handle *socket = operation->handle;

    weft__lock(&socket->lock);

    struct weft__receiver *receiver = socket->receiver;
    operation->sleeps_for = 0;
    if (receiver->oldest || receiver->error) {
        operation->result = take_next(receiver, operation);
    } else if (receiver->running_on) {
        operation->result = -EAGAIN;
        operation->sleeps_for = POLLIN;
        if (weft__unlikely(!operation->kind->takes_buffer || operation->is_withdrawing ||
                           receiver->running_on != weft__own_ring()))
            weft__receiver_stop(socket);
    } else {
        operation->result = -EINTR;
        weft__store(&socket->is_read_ahead, false, RELAXED);
    }
    weft__unlock(&socket->lock);
}

void weft__receiver_destroy(struct weft__receiver *receiver)
{
    while (receiver->oldest)
        weft_buffer_release(&(weft_buffer *){dequeue(receiver)});
    weft__free(weft__own_heap(), receiver, sizeof *receiver);
}
