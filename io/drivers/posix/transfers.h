/* Receiving and sending on sockets. No attempt blocks, whatever the descriptor's flags. */
#pragma once

#include "io/drivers/posix/state.h"

/* The most that one attempt moves on a stream, which takes about a tenth of a millisecond. */
#define WEFT__LONGEST_STEP ((size_t)512 * 1024)

/* The most that Linux moves in one call. A ring's lengths have only 32 bits. */
#define WEFT__LONGEST_TRANSFER ((size_t)0x7ffff000)

#define WEFT__SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)

/* How many bytes an operation has left, up to what a worker may move at once. */
static inline size_t weft__step_size(const struct weft__operation *operation)
{
    size_t left = operation->size - operation->moved;

    return left < WEFT__LONGEST_STEP ? left : WEFT__LONGEST_STEP;
}

/* How many bytes the next attempt asks for. A datagram cannot be cut into steps. */
static inline size_t weft__attempt_size(struct weft__operation *operation)
{
    size_t left = operation->size - operation->moved;

    if (weft__likely(left <= WEFT__LONGEST_STEP) ||
        weft__request_of(operation)->traits & WEFT__STREAM)
        return weft__step_size(operation);
    return left < WEFT__LONGEST_TRANSFER ? left : WEFT__LONGEST_TRANSFER;
}

/* An empty send may have no `data`. */
static inline const char *weft__unsent(const struct weft__operation *operation)
{
    return (const char *)((uintptr_t)operation->data +
                          operation->moved); /* NOLINT(performance-no-int-to-ptr) */
}

/* With MSG_TRUNC, the kernel gives a datagram's whole length, which shows that it did not fit. */
static inline int weft__receive_flags(struct weft__operation *operation)
{
    return weft__request_of(operation)->traits & WEFT__STREAM ? MSG_DONTWAIT
                                                              : MSG_DONTWAIT | MSG_TRUNC;
}

/* Says whether a send should be zero-copy. The kernel then keeps the whole buffer until the peer
 * has the bytes. Only buffers that are at least half full qualify, so a slow peer ties up at most
 * twice the socket's send buffer. Sends under 16 KiB gain nothing. */
static inline bool weft__suits_zero_copy(const struct weft__operation *operation)
{
    return operation->opcode == WEFT__OP_SEND_BUFFER && operation->size >= (size_t)16 * 1024 &&
           operation->size >= operation->buffer->capacity / 2;
}

/* These build the headers for recvmsg and sendmsg. `source` may be NULL, and `destination`
 * empty. */
struct msghdr weft__message_from(const struct iovec *parts, size_t count, weft_address *source);
struct msghdr weft__message_to(struct iovec *part, const weft_address *destination);

/* Sets the length of a source address, and zeroes the rest of it. Call it only after a datagram has
 * come, since a receive that fails must change nothing. */
void weft__finish_source(weft_address *source, socklen_t length);

/* Takes the descriptors of an SCM_RIGHTS item, and closes those past `capacity`. */
void weft__unpack_descriptors(const struct cmsghdr *header, weft_descriptors *descriptors,
                              size_t capacity);

ssize_t weft__attempt_receive(struct weft__operation *operation);
ssize_t weft__attempt_receive_pooled(struct weft__operation *operation);
ssize_t weft__attempt_receive_parts(struct weft__operation *operation);
ssize_t weft__attempt_receive_batch(struct weft__operation *operation);
ssize_t weft__attempt_receive_descriptors(struct weft__operation *operation);
ssize_t weft__attempt_send(struct weft__operation *operation);
ssize_t weft__attempt_send_parts(struct weft__operation *operation);
ssize_t weft__attempt_send_to(struct weft__operation *operation);
ssize_t weft__attempt_send_batch(struct weft__operation *operation);
ssize_t weft__attempt_send_descriptors(struct weft__operation *operation);
