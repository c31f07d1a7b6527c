/* A stream's state. Its reader and its writer each claim a side, and touch only that side's fields.
 * The rest changes only while both are claimed. */
#pragma once

#include "io/stream/byte_queue.h"
#include "io/stream/pipe.h"

#include <weft/stream.h>

/* A layer between the buffers and the handle, which does no I/O itself. The reader and the writer
 * may call it at once. Each call may also give a negative errno. */
struct weft__filter {
    const struct weft__filter_methods {
        /* For the feeding side. Takes all of `received`; none means that no more will come. */
        int (*absorb)(struct weft__filter *, struct weft__byte_queue *received);
        /* For the reader. Adds to `input`, and gives how much: 0 at the end, or -EAGAIN. */
        ssize_t (*decode)(struct weft__filter *, struct weft__byte_queue *input);
        /* For the writer. Gives how many bytes it took, or -EAGAIN if it must absorb more first. A
         * NULL `data` ends the output. */
        ssize_t (*encode)(struct weft__filter *, const void *data, size_t size);
        /* For the writer. Moves to `outgoing` all that should be sent. */
        int (*emit)(struct weft__filter *);
        void (*destroy)(struct weft__filter *);
    } * methods;
    weft_io io;                       /* the stream's */
    WEFT__ATOMIC(uint32_t) feedings;  /* odd while a side is feeding it */
    struct weft__byte_queue incoming; /* the feeding side's */
    struct weft__byte_queue outgoing; /* the writer's */
};

/* Read this before the call that may ask for more input. */
static inline uint32_t weft__filter_feedings(const struct weft__filter *filter)
{
    /* Pairs with the release in weft__stream_feed_filter. */
    return weft__load(&filter->feedings, ACQUIRE);
}

enum weft__side {
    WEFT__READER,
    WEFT__WRITER
};

struct __attribute__((may_alias)) weft__stream {
    weft_io io;
    struct weft__filter *filter;
    struct weft__byte_queue input;  /* the reader's */
    struct weft__byte_queue output; /* the writer's */
    WEFT__ATOMIC(bool) is_claimed[2];
    uint8_t traits;
    bool flushes_on_read, allows_unterminated;
    bool is_shut; /* the writer's */
    int16_t flaw; /* what every operation gives, if it was set up wrongly */
};

static inline struct weft__stream *weft__stream_of(weft_stream *stream)
{
    return (struct weft__stream *)stream;
}

/* Returns 0, -EBADF, -EBUSY or the stream's flaw. */
static inline int weft__stream_claim(struct weft__stream *stream, enum weft__side side)
{
    if (weft__unlikely(!stream->io.id || stream->flaw))
        return stream->flaw ?: -EBADF;
    /* Pairs with the release in weft__stream_unclaim. */
    return weft__exchange(&stream->is_claimed[side], true, ACQUIRE) ? -EBUSY : 0;
}

static inline void weft__stream_unclaim(struct weft__stream *stream, enum weft__side side)
{
    /* Hands the side's fields to its next claimant. */
    weft__store(&stream->is_claimed[side], false, RELEASE);
}

/* Claims a side until the async function ends, or returns the error. */
#define WEFT__CLAIM(stream, side)                             \
    {                                                         \
        int weft__refusal = weft__stream_claim(stream, side); \
        if (weft__refusal < 0)                                \
            WEFT_RETURN(weft__refusal);                       \
    }                                                         \
    WEFT_DEFER {                                              \
        weft__stream_unclaim(stream, side);                   \
    }

/* For the reader. Adds to `input`, and gives how much, or 0 at the end. */
WEFT_ASYNC_DECLARE(ssize_t, weft__stream_fill, ((struct weft__stream *, stream)));

/* For either side. Gives the filter more from the handle, or tells it of the end, unless the other
 * side has been at that since `feedings` was read. After 0, ask the filter again. */
WEFT_ASYNC_DECLARE(int, weft__stream_feed_filter,
                   ((struct weft__stream *, stream), (uint32_t, feedings)));

/* For the writer. Gives how many bytes it took. With a filter, they go at the next put or drain. */
WEFT_ASYNC_DECLARE(ssize_t, weft__stream_put,
                   ((struct weft__stream *, stream), (const void *, data), (size_t, size)));

/* For the writer. Writes `output`, and whatever the filter holds. */
WEFT_ASYNC_DECLARE(int, weft__stream_drain, ((struct weft__stream *, stream)));

/* For the writer. As weft_stream_shutdown. */
WEFT_ASYNC_DECLARE(int, weft__stream_end_output, ((struct weft__stream *, stream)));
