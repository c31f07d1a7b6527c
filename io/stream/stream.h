/* A stream's state. From the top, a stream is its two buffers, then TLS as an optional filter, then
 * a transport: a handle, or the program's methods (own.c), which may lead to another stream.
 *
 * Its reader and its writer each claim a side, and touch only that side's fields. The rest changes
 * only while both are claimed. */
#pragma once

#include "io/stream/byte_queue.h"
#include "io/stream/pipe.h"

#include <weft/event.h>
#include <weft/stream.h>

/* What a filter knows of the peer, once it has dealt with the input that is meant for itself. */
enum weft__peer_state {
    WEFT__PEER_IS_QUIET,
    WEFT__PEER_OWES_TICKETS, /* it is quiet, but will probably send more for the filter */
    WEFT__PEER_HAS_SENT,     /* data or the end is waiting for the reader */
};

/* A layer between the buffers and the transport, which does no I/O itself. The reader and the
 * writer may call it at once. Each call may also give a negative errno. */
struct weft__filter {
    const struct weft__filter_methods {
        /* For the feeding side. Takes all of `received`; none means that no more will come. */
        int (*feed_input)(struct weft__filter *, struct weft__byte_queue *received);
        /* For the reader. Adds to `input`, and gives how much: 0 at the end, or -EAGAIN. */
        ssize_t (*decode)(struct weft__filter *, struct weft__byte_queue *input);
        /* For the writer. Gives how many bytes it took, or -EAGAIN if it must absorb more first. A
         * NULL `data` ends the output. */
        ssize_t (*encode)(struct weft__filter *, const void *data, size_t size);
        /* For the writer. Moves to `outgoing` all that should be sent. */
        int (*take_output)(struct weft__filter *);
        /* For the writer. Deals with absorbed input up to the first that is meant for the reader,
         * and gives a weft__peer_state. */
        int (*peek)(struct weft__filter *);
        void (*destroy)(struct weft__filter *);
    } * methods;
    weft_io io;                           /* the stream's */
    WEFT__ATOMIC(uint32_t) feed_sequence; /* odd while a side is feeding it */
    struct weft__byte_queue incoming;     /* the feeding side's */
    struct weft__byte_queue outgoing;     /* the writer's */
    WEFT__ATOMIC(bool) is_lingering; /* set by the writer, while it is in weft__stream_linger */
    weft_notify stop_lingering;      /* the reader asks a lingering writer to stop */
    weft_wait_group lingering;       /* and waits here until it has */
};

/* Read this before the call that may ask for more input. */
static inline uint32_t weft__filter_feed_sequence(const struct weft__filter *filter)
{
    /* Pairs with the release in weft__stream_feed_filter. */
    return weft__load(&filter->feed_sequence, ACQUIRE);
}

enum weft__stream_role {
    WEFT__READER,
    WEFT__WRITER,
    WEFT__WATCHER, /* waits for a hang-up, and has no fields */
    WEFT__ROLES
};

struct __attribute__((may_alias)) weft__stream {
    /* Its transport is the handle, or else the methods and the inner stream. */
    weft_io io;
    const weft_stream_methods *methods;
    void *state;
    struct weft__stream *inner;

    struct weft__filter *filter;
    struct weft__byte_queue input;  /* the reader's */
    struct weft__byte_queue output; /* the writer's */
    WEFT__ATOMIC(bool) is_held[WEFT__ROLES];
    bool flushes_on_read : 1, allows_unterminated : 1;
    /* What every operation gives, if it was set up wrongly or its handshake failed. The claims
     * order it for the reader and the writer, and the watcher may see it late. */
    WEFT__ATOMIC(int16_t) fatal_error;
    /* The writer's. They are kept apart from the bits above, which other sides read. */
    bool is_shut : 1, owes_flush : 1, owes_shutdown : 1;
    uint8_t traits;
};

static inline struct weft__stream *weft__stream_of(weft_stream *stream)
{
    return (struct weft__stream *)stream;
}

/* Returns 0, -EBADF, -EBUSY or the stream's fatal_error. */
static inline int weft__stream_acquire(struct weft__stream *stream, enum weft__stream_role role)
{
    int fatal_error = weft__load(&stream->fatal_error, RELAXED);

    if (weft__unlikely(fatal_error || (!stream->io.id && !stream->methods)))
        return fatal_error ?: -EBADF;
    /* Pairs with the release in weft__stream_release. */
    return weft__exchange(&stream->is_held[role], true, ACQUIRE) ? -EBUSY : 0;
}

static inline void weft__stream_release(struct weft__stream *stream, enum weft__stream_role role)
{
    /* Hands the side's fields to its next claimant. */
    weft__store(&stream->is_held[role], false, RELEASE);
}

/* Claims a side until the async function ends, or returns the error. */
#define WEFT__HOLD_ROLE(stream, role)                          \
    {                                                          \
        int weft__status = weft__stream_acquire(stream, role); \
        if (weft__status < 0)                                  \
            WEFT_RETURN(weft__status);                         \
    }                                                          \
    WEFT_DEFER {                                               \
        weft__stream_release(stream, role);                    \
    }

/* For the reader. Adds to `input`, and gives how much, or 0 at the end. */
WEFT_ASYNC_DECLARE(ssize_t, weft__stream_fill, ((struct weft__stream *, stream)));

/* For either side. Gives the filter more from the transport, or tells it of the end, unless the
 * other side has been at that since `feed_sequence` was read. After 0, ask the filter again. */
WEFT_ASYNC_DECLARE(int, weft__stream_feed_filter,
                   ((struct weft__stream *, stream), (uint32_t, feed_sequence)));

/* For the writer. Gives how many bytes it took. With a filter, they go at the next put or drain. */
WEFT_ASYNC_DECLARE(ssize_t, weft__stream_put,
                   ((struct weft__stream *, stream), (const void *, data), (size_t, size)));

/* For the writer. Writes `output`, and whatever the filter holds. */
WEFT_ASYNC_DECLARE(int, weft__stream_drain, ((struct weft__stream *, stream)));

/* For the writer. Flushes and half-closes. */
WEFT_ASYNC_DECLARE(int, weft__stream_end_output, ((struct weft__stream *, stream)));

/* For the writer of a stream with a filter, after its output has ended. Waits until input that is
 * meant for the filter can no longer make a close lose output. */
WEFT_ASYNC_DECLARE(int, weft__stream_linger, ((struct weft__stream *, stream)));

/* The rest are the transport of a stream that has methods. */

/* For the feeding side. Adds to `queue`, and gives how much, or 0 at the end. */
WEFT_ASYNC_DECLARE(ssize_t, weft__own_receive,
                   ((struct weft__stream *, stream), (struct weft__byte_queue *, queue)));

/* For the writer. Gives how many bytes it took. */
WEFT_ASYNC_DECLARE(ssize_t, weft__own_send,
                   ((struct weft__stream *, stream), (const void *, data), (size_t, size)));

/* For the writer. Each settles what the stream owes. */
WEFT_ASYNC_DECLARE(int, weft__own_flush, ((struct weft__stream *, stream)));
WEFT_ASYNC_DECLARE(int, weft__own_shutdown, ((struct weft__stream *, stream)));

/* For the watcher. */
WEFT_ASYNC_DECLARE(int, weft__own_hang_up, ((struct weft__stream *, stream)));
