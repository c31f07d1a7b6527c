/* Reading ahead of a TCP socket's task with one multishot request, which spares the kernel a
 * request and a wait for each message.
 *
 * While a handle `is_read_ahead`, its next bytes may be here and not in the kernel, so whatever
 * reads it or asks whether it is readable must come to weft__receiver_take. */
#pragma once

#include "io/operation.h"

/* How many short messages in a row a socket receives singly. Tests lower it to 0, and then every
 * pooled receive that may read ahead does. */
extern unsigned weft__messages_before_reading_ahead;

/* The socket's pooled receive, on a worker with a ring. Says whether it now `is_read_ahead`. */
bool weft__receiver_start(struct weft__operation *receive);

/* In a task. Sets the operation's `result` from the oldest bytes or error; to -EINTR if the kernel
 * has the rest; or to -EAGAIN, and then the task is woken when it is worth calling again. */
void weft__receiver_take(struct weft__operation *operation);

/* Hastens the request's end. The caller uses the handle, and holds its lock, which this lets go for
 * a moment. Unless it is the exclusive reader, it has seen to it that none can start again. */
void weft__receiver_stop(struct weft__handle *handle);

/* The same, for a handle that has a receiver and has just been closed. */
void weft__receiver_close(struct weft__handle *handle);

/* Any thread, once the handle has no users, and before it leaves its runtime. */
void weft__receiver_destroy(struct weft__receiver *receiver);

static inline bool weft__is_read_ahead(const struct weft__operation *operation)
{
    /* It is a hint to take the lock, and only the exclusive reader sets it. */
    return weft__operation_events(operation) & POLLIN && operation->handle &&
           weft__load(&operation->handle->is_read_ahead, RELAXED);
}
