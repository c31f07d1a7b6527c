/* One I/O operation, whichever driver performs it. It lives in the frame of the task that awaits
 * it.
 *
 * To add a kind of operation, write its table and an awaitable that fills in an operation:
 *
 *     self->operation = (struct weft__operation){.kind = &reading, .data = ..., .size = ...};
 *     WEFT_AWAIT(self->result, weft__perform(self->file.io, &self->operation));
 *
 * A kind with more arguments embeds the operation, and finds them with WEFT__CONTAINER.
 * weft__perform takes the first of these routes that is open:
 * 0. for a reader, whatever has been read ahead;
 * 1. the kind's `shortcut`;
 * 2. the ring, if it has `prepare` and the kernel has its `opcode` and `features`,
 *    unless it `rarely_waits` and would be alone there;
 * 3. for a pollable handle, `attempt` in the task, waiting for `events` whenever it gives -EAGAIN;
 * 4. `attempt` on the blocking pool. */
#pragma once

#include "io/backend.h"
#include "io/handle.h"
#include "task/await.h"

#include <liburing.h>
#include <poll.h>
#include <weft/time.h>

/* The most that Linux moves in one call. A ring's lengths have only 32 bits. */
#define WEFT__LONGEST_TRANSFER ((size_t)0x7ffff000)

/* A handle may poll as ready and still refuse. After so many waits for nothing, each try pauses. */
#define WEFT__FUTILE_WAITS 2
#define WEFT__PAUSE_WHEN_FALSELY_READY WEFT_MS(1)

/* What a ring does with a request that can complete many times. */
enum weft__repetition {
    WEFT__KEEP_GOING,
    WEFT__STOP_REPEATING
};

/* Why a ring's poll ended, if another like it would end at once too. */
enum weft__poll_ending {
    WEFT__BY_READINESS,
    WEFT__BY_HALF_CLOSE,   /* it was for POLLOUT, and the peer has only stopped sending */
    WEFT__BY_LASTING_EVENT /* such as a socket's error queue, which only the program can empty */
};

struct weft__operation_kind {
    /* Makes the system call, and gives its result or a negative errno. */
    ssize_t (*attempt)(struct weft__operation *operation);

    /* Optional. Fills in all but `user_data`, on any thread, with the ring's lock held. */
    void (*prepare)(struct weft__operation *operation, struct io_uring_sqe *sqe);

    /* Optional, in the task. Sets `result` and gives true if it could finish without blocking. */
    bool (*shortcut)(struct weft__operation *operation);

    /* Optional, in the task, after each result that is not simply retried. It may change `result`,
     * the arguments and the kind. Giving true starts the operation again unless it is cancelled,
     * and it keeps its hold on the handle meanwhile. */
    bool (*proceed)(struct weft__operation *operation);

    /* Optional, in the task. Sees to it that weft__handle_signal is called when another `attempt`
     * is worth making, in the driver's place. Gives 0 or the operation's error. */
    int (*watch)(struct weft__operation *operation);

    /* For a reader of TCP sockets, in the task. Uses bytes that were read ahead, and gives how many
     * or a negative errno. One that `takes_buffer` gets them in `buffer` instead. */
    ssize_t (*absorb)(struct weft__operation *operation, const char *data, size_t size);

    /* Only for requests that no task awaits: takes each completion, with the ring's lock held. The
     * ring is done with the request at the one that `is_last`. */
    enum weft__repetition (*repeat)(struct weft__operation *operation, int result, bool is_last);

    uint8_t opcode;
    uint8_t features;   /* enum weft__feature */
    uint8_t events;     /* POLLIN or POLLOUT; if 0, the operation's own */
    bool is_exclusive;  /* on a stream, it refuses company in its direction */
    bool has_no_handle; /* it works by path */
    bool rarely_waits;  /* so `attempt` beats a ring that has nothing else to do */
    bool takes_buffer;
    bool lends_buffer; /* the kernel holds `buffer` until a later notification */
};

/* The task's, but for the marked fields, and for the ring's use of the arguments and `result` from
 * submission until `completed` fires. */
struct weft__operation {
    const struct weft__operation_kind *kind;

    /* Arguments, for the kind to use as it likes. The rest must start zeroed. */
    void *data;
    size_t size;
    uint64_t offset;
    weft_buffer *buffer; /* a ring stores here the one that the kernel chose */
    uint8_t events;

    uint8_t holds;      /* its share of the handle's `busy` */
    uint8_t sleeps_for; /* under the handle's lock: the events that wake it */
    uint8_t stage;      /* under the ring's lock */
    bool is_polling;    /* the ring is to wait for readiness, not to perform it */
    uint8_t last_poll;  /* enum weft__poll_ending */
    bool is_withdrawing;
    bool is_overdue; /* its deadline has passed, but it has yet to look at what was read ahead */
    int descriptor;
    uint32_t edges; /* the handle's, before the last attempt */
    ssize_t result;

    struct weft__handle *handle;
    struct weft__task *task;
    struct weft__list on_handle; /* under the handle's lock */
    struct weft__uring *ring;    /* where it was last submitted */
    struct weft__list on_ring;   /* under the ring's lock */
    struct weft__wakeup completed;
};

/* Performs `operation` on `io`, and gives its result, which it also leaves in `result`; or -EBADF,
 * -EXDEV, -EBUSY, the cancellation error, or -ECANCELED if the handle is closed meanwhile. It
 * retries -EINTR, and -EAGAIN on a pollable handle. */
WEFT_ASYNC_DECLARE(ssize_t, weft__perform, ((weft_io, io), (struct weft__operation *, operation)));

/* For an exclusive reader's `proceed`: remembers whether a read of `asked` bytes left nothing,
 * which spares the next a futile attempt. */
static inline void weft__operation_note_read(struct weft__operation *operation, size_t asked)
{
    struct weft__handle *handle = operation->handle;

    if (handle->traits & WEFT__SHORT_READ_DRAINS) {
        handle->is_drained = operation->result > 0 && (size_t)operation->result < asked &&
                             !weft__load(&handle->has_exception, RELAXED);
        handle->drained_at = operation->edges;
    }
}

static inline unsigned weft__operation_events(const struct weft__operation *operation)
{
    return operation->kind->events ? operation->kind->events : operation->events;
}

static inline size_t weft__transfer_size(size_t size)
{
    return size < WEFT__LONGEST_TRANSFER ? size : WEFT__LONGEST_TRANSFER;
}

/* Turns the result of a system call into a value or a negative errno. */
static inline ssize_t weft__system_result(ssize_t result)
{
    return result < 0 ? -errno : result;
}

static inline int weft__system_status(int result)
{
    return result < 0 ? -errno : result;
}
