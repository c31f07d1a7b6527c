/* Copying between streams. Both directions and the idle watch are branches of one task. */
#include "base/sized.h"
#include "io/stream/stream.h"

#include <weft/select.h>
#include <weft/time.h>

struct copy {
    weft_time idle_timeout, last_moved;
    uint64_t bytes_left; /* without a limit, it starts too high ever to run out */
    int directions;      /* how many have not ended */
    int result;          /* the first error */
    bool is_two_way, is_decided;
};

static void note_movement(struct copy *copy)
{
    if (copy->idle_timeout)
        copy->last_moved = weft_now();
}

static void decide(struct copy *copy, int result)
{
    if (!copy->is_decided && copy->result == 0)
        copy->result = result;
    copy->is_decided = true;
}

static size_t allowed_part(const struct copy *copy, const struct weft__byte_queue *input)
{
    return copy->bytes_left < weft__bytes_length(input) ? (size_t)copy->bytes_left
                                                        : weft__bytes_length(input);
}

WEFT_ASYNC(ssize_t, pump,
           ((struct copy *, copy), (struct weft__stream *, from), (struct weft__stream *, to),
            (uint64_t *, count)),
           (ssize_t moved;))
{
    struct weft__byte_queue *input = &self->from->input, *queued = &self->to->output;

    WEFT_BEGIN;
    do {
        WEFT__CHECKPOINT();
        /* Output that the program had queued goes first. This writes it piece by piece, and does
         * not drain it, so that each piece restarts the idle timeout. */
        if (weft__bytes_length(queued) > 0) {
            WEFT_TRY(self->moved, weft__stream_write_some(self->to, weft__bytes_front(queued),
                                                          weft__bytes_length(queued)));
            queued->start += (size_t)self->moved;
            weft__bytes_free_if_empty(queued);
        } else if (self->copy->bytes_left == 0) {
            WEFT_TRY(weft__stream_drain(self->to));
            break;
        } else if (weft__bytes_length(input) > 0) {
            WEFT_TRY(self->moved, weft__stream_write_some(self->to, weft__bytes_front(input),
                                                          allowed_part(self->copy, input)));
            self->copy->bytes_left -= (uint64_t)self->moved;
            input->start += (size_t)self->moved;
            if (self->count)
                *self->count += (uint64_t)self->moved;
        } else {
            WEFT_TRY(weft__stream_drain(self->to));
            WEFT_TRY(self->moved, weft__stream_fill(self->from));
        }
        note_movement(self->copy);
    } while (self->moved > 0);
    WEFT_RETURN(0);
}

static bool means_peer_left(ssize_t error)
{
    return error == -EPIPE || error == -ECONNRESET || error == -ENOTCONN;
}

/* Copies one direction. Its return ends the select and so the whole copy. A direction that finishes
 * first without an error therefore sleeps until the other has finished too. */
WEFT_ASYNC(int, copy_one_way,
           ((struct copy *, copy), (struct weft__stream *, from), (struct weft__stream *, to),
            (uint64_t *, count)),
           (ssize_t result;))
{
    struct copy *copy = self->copy;

    WEFT_BEGIN;
    WEFT_AWAIT(self->result, pump(copy, self->from, self->to, self->count));
    if (self->result == 0 && copy->is_two_way) {
        /* There is no need to linger, since the opposite direction reads `to` to its end. */
        WEFT_AWAIT(self->result, weft__stream_end_output(self->to));
        /* A peer that wrote and closed answers TLS's closing alert with a reset. What it wrote may
         * still be in the kernel, so the opposite direction goes on and the error waits. */
        if (self->to->filter && means_peer_left(self->result)) {
            copy->result = copy->result ?: (int)self->result;
            self->result = 0;
        }
    }
    if (self->result == 0 && --copy->directions > 0)
        WEFT_AWAIT(self->result, weft_sleep_until(WEFT_FOREVER));
    decide(copy, (int)self->result);
    WEFT_RETURN(0);
}

/* Returns when nothing has moved for the idle timeout. It wakes once in each timeout to compare the
 * time, so that the transfers themselves never touch a timer. */
WEFT_ASYNC(int, watch_for_idleness, ((struct copy *, copy)), (weft_time left; int status;))
{
    struct copy *copy = self->copy;

    WEFT_BEGIN;
    self->left = copy->idle_timeout ?: WEFT_FOREVER;
    do
        WEFT_AWAIT(self->status, weft_sleep(self->left));
    while (self->status == 0 &&
           (self->left = copy->idle_timeout - (weft_now() - copy->last_moved)) > 0);
    decide(copy, self->status ?: -ETIMEDOUT);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, run_copy,
           ((struct copy *, copy), (weft_stream *, first), (weft_stream *, second),
            (const weft_copy_options *, options)),
           (int status, branches[3];))
{
    const weft_copy_options *options = self->options;
    struct weft__stream *first = weft__stream_of(self->first);
    struct weft__stream *second = weft__stream_of(self->second);
    struct copy *copy = self->copy;
    int *branches = self->branches;

    WEFT_BEGIN;
    if (options->idle_timeout < 0 || WEFT__HAS_UNKNOWN_FIELDS(options))
        WEFT_RETURN(-EINVAL);
    copy->idle_timeout = options->idle_timeout;
    copy->directions = 1 + copy->is_two_way;
    note_movement(copy);
    branches[0] = branches[2] = -ENOMEM;
    branches[1] = copy->is_two_way ? -ENOMEM : 0;
    /* The copy acquires every role before either direction starts. Otherwise one direction's flush
     * before a read could take the writer's role that the other direction needs. */
    WEFT__HOLD_ROLE(first, WEFT__READER)
    WEFT__HOLD_ROLE(second, WEFT__WRITER)
    if (copy->is_two_way) {
        WEFT__HOLD_ROLE(second, WEFT__READER)
        WEFT__HOLD_ROLE(first, WEFT__WRITER)
        WEFT_AWAIT(
            self->status,
            weft_select(
                WEFT_BRANCH(&branches[0], copy_one_way(copy, first, second, options->forward)),
                WEFT_BRANCH(&branches[1], copy_one_way(copy, second, first, options->backward)),
                WEFT_BRANCH(&branches[2], watch_for_idleness(copy))));
    } else {
        WEFT_AWAIT(self->status,
                   weft_select(WEFT_BRANCH(&branches[0],
                                           copy_one_way(copy, first, second, options->forward)),
                               WEFT_BRANCH(&branches[2], watch_for_idleness(copy))));
    }
    /* A branch gives 0 unless it lacked memory to run. The others then report being cancelled. */
    WEFT_RETURN_IF_ERROR(branches[0] ?: branches[1] ?: branches[2]);
    WEFT_RETURN(copy->is_decided ? copy->result : self->status);
}

WEFT_ASYNC_DEFINE(int, weft__stream_copy,
                  ((weft_stream *, first), (weft_stream *, second), (bool, is_two_way),
                   (weft_copy_options, options)),
                  (struct copy copy;))
{
    WEFT_BEGIN;
    self->copy = (struct copy){.bytes_left = UINT64_MAX, .is_two_way = self->is_two_way};
    WEFT_TRY(run_copy(&self->copy, self->first, self->second, &self->options));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int64_t, weft__stream_copy_up_to,
                  ((weft_stream *, from), (weft_stream *, to), (uint64_t, limit),
                   (weft_copy_options, options)),
                  (struct copy copy;))
{
    WEFT_BEGIN;
    if (self->limit > INT64_MAX)
        WEFT_RETURN(-EINVAL);
    self->copy = (struct copy){.bytes_left = self->limit};
    WEFT_TRY(run_copy(&self->copy, self->from, self->to, &self->options));
    WEFT_RETURN((int64_t)(self->limit - self->copy.bytes_left));
}
