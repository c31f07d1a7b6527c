/* What stands behind a handle: a descriptor, and the operations that are using it.
 *
 * Records are found by descriptor number in one table for the process, and are never freed, so any
 * thread may look up any handle at any time. `lock` guards each field that is not marked. A ring's
 * lock may be held while taking it, never the reverse. */
#pragma once

#include "base/list.h"
#include "base/lock.h"

#include <weft/io.h>

struct weft__backend;
struct weft__operation;

enum weft__handle_traits {
    /* Non-blocking, and waited for by readiness. Without it, calls go to the blocking pool. */
    WEFT__POLLABLE = 1 << 0,
    /* Takes one exclusive operation at a time in each direction. */
    WEFT__STREAM = 1 << 1,
    /* A short read proves that nothing is left. */
    WEFT__SHORT_READ_DRAINS = 1 << 2,
    /* Takes read and write, not recv and send. */
    WEFT__NOT_SOCKET = 1 << 4,
    /* A file whose reads may be in the page cache, never wait for a disk, or bypass the cache. */
    WEFT__CACHED = 1 << 5,
    WEFT__IN_MEMORY = 1 << 6,
    WEFT__DIRECT = 1 << 7,
};

struct weft__handle {
    _Alignas(WEFT__CACHE_LINE) struct weft__lock lock;
    uint32_t generation;
    uint32_t users; /* being open counts as one; the descriptor goes with the last */
    int descriptor; /* constant while there are users */
    uint8_t traits; /* the same */
    uint8_t busy;   /* POLLIN and POLLOUT, as held by exclusive operations */
    bool is_shared; /* its file may have other descriptors */
    bool is_polled; /* someone has asked whether it is readable, and may read it directly */
    WEFT__ATOMIC(bool) is_open;
    WEFT__ATOMIC(bool) is_read_ahead; /* written under the lock; see uring/receiver.h */

    /* Counts hints that it may have become ready. Written under the lock. */
    WEFT__ATOMIC(uint32_t) edges;
    WEFT__ATOMIC(bool) has_exception; /* a short read no longer proves anything */

    /* The exclusive reader's: a read found nothing left, with `edges` at `drained_at`. */
    bool is_drained;
    uint32_t drained_at;
    uint32_t short_messages; /* the same reader's: pooled receives in a row that drained it */

    struct weft__list operations;
    WEFT__ATOMIC(struct weft__backend *) backend; /* written under the lock */
    struct weft__epoll *poller;                   /* the driver that it is registered with */

    struct weft__receiver *receiver;
    struct weft__acceptor *acceptor;
    struct weft__handle *next_accepted; /* before it is open, under its listener's lock */
};

/* Any thread. Gives the record for a descriptor number, or NULL without memory. */
struct weft__handle *weft__handle_reserve(int descriptor);

/* Any thread. The same, but NULL if none was ever reserved. */
struct weft__handle *weft__handle_at(uint32_t descriptor);

/* Visits each handle that `backend` owns, with its lock held. `visit` must release the lock. */
void weft__handle_walk(const struct weft__backend *backend,
                       void (*visit)(struct weft__handle *, void *context), void *context);

static inline weft_io weft__handle_name(const struct weft__handle *handle)
{
    return (weft_io){(uint64_t)handle->generation << 32 | (uint32_t)handle->descriptor};
}

/* Any thread. Gives an open handle's record with its lock held, or NULL. */
static inline struct weft__handle *weft__handle_lock(weft_io io)
{
    struct weft__handle *handle = weft__handle_at((uint32_t)io.id);

    if (weft__unlikely(!handle))
        return NULL;
    weft__lock(&handle->lock);
    if (weft__likely(handle->generation == io.id >> 32 && weft__load(&handle->is_open, RELAXED)))
        return handle;
    weft__unlock(&handle->lock);
    return NULL;
}

/* Any thread. Makes a handle for a descriptor that the library has just made, and closes it on
 * failure. Returns 0, -ENOMEM or -EEXIST; a negative `descriptor` is an error to pass on. */
int weft__handle_open(weft_io *io, int descriptor, unsigned traits);

/* The same for two empty handles: it opens both, or closes both descriptors. */
int weft__handle_open_pair(weft_io *first, weft_io *second, const int descriptors[2],
                           unsigned traits);

/* The same for a descriptor from elsewhere, which stays the caller's on failure. */
int weft__handle_adopt(weft_io *io, int descriptor, unsigned traits);

/* Any thread. Whether the caller's runtime owns it. It takes no lock, so `io` should be open. */
bool weft__handle_is_ours(weft_io io);

/* Any thread. Keeps the descriptor from going, for a call that does not wait. NULL means -EBADF. */
struct weft__handle *weft__handle_retain(weft_io io);
void weft__handle_release(struct weft__handle *handle);

/* Releases with the lock held, and unlocks. Gives the error of `close`, if it came to that. */
int weft__handle_release_locked(struct weft__handle *handle);

/* In a task. Makes `operation` a user whose task is woken by a close, and sets its `handle` and
 * `descriptor`. It needs only its `kind`. Returns 0, -EBADF, -EXDEV or -EBUSY. */
int weft__handle_enter(weft_io io, struct weft__operation *operation);
void weft__handle_leave(struct weft__operation *operation);

/* With the lock held. Counts an edge, and wakes the sleeping operations that want any of `events`.
 */
void weft__handle_signal(struct weft__handle *handle, unsigned events);

/* With the lock held. */
bool weft__handle_has_sleeper(const struct weft__handle *handle);

/* After its workers have stopped, and before their drivers go. Waits until no thread uses any. */
void weft__handle_close_all(const struct weft__backend *backend);
