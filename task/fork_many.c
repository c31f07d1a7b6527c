/* Forks over a range, or over an array of calls. Both halve their indices with fork-joins, so a
 * thief takes the largest part that is left, and calls that wait run concurrently.
 *
 * A *piece* is one call of the program's function, for up to `grain` indices. A range stops halving
 * at a *span* of pieces, which run one after another. The reason is that when a piece waits or
 * yields, every second half that is pending above it becomes a task. Halving down to single pieces
 * would make tasks for as long as the range runs, and faster than they end. */
#include "task/await.h"

#include <weft/cancel.h>
#include <weft/select.h>
#include <weft/worker.h>

/* Each worker gets several pieces, so that uneven ones even out. */
#define PIECES_FOR_EACH_WORKER 8
#define SPANS_FOR_EACH_WORKER 256

/* What all the pieces share. It lives in the awaiting frame, and only `error` changes once the
 * first piece has begun. */
struct spread {
    const char *calls; /* the array, or the one call that a range's pieces copy */
    size_t call_size;
    char *results;
    size_t grain, span; /* in indices; the second is a multiple of the first */
    bool is_range;
    WEFT__ATOMIC(int) error; /* a range's first error; the joins order it before the final read */
};

_Static_assert(sizeof(struct spread) <= WEFT__SPREAD_STATE_WORDS * sizeof(uint64_t),
               "programs reserve a fixed size for a fork over a range");

static void note_error(struct spread *spread, int error)
{
    int none = 0;

    weft__cas(&spread->error, &none, error, RELAXED, RELAXED);
}

/* Says whether a range should skip its remaining pieces, because one has failed or the task is
 * cancelled. It records a cancellation as the range's error. */
static bool poll_for_stop(struct spread *spread)
{
    if (!spread->is_range)
        return false;
    if (weft__load(&spread->error, RELAXED))
        return true;

    int error = weft_cancelled();
    if (error)
        note_error(spread, error);
    return error != 0;
}

static const weft__call *call_at(const struct spread *spread, size_t index)
{
    return (const void *)(spread->calls + (spread->is_range ? 0 : index * spread->call_size));
}

/* A call is copied into its frame as it starts, so this copy need not outlive the function. */
WEFT__OUT_OF_LINE static weft__outcome
call_with_range(weft__frame *frame, const struct spread *spread, weft_range range)
{
    void *copy = __builtin_alloca(spread->call_size);
    size_t alignment = call_at(spread, 0)->function->arguments_alignment;

    memcpy(copy, spread->calls, spread->call_size);
    memcpy((char *)copy + weft__round_up(sizeof(weft__call), alignment), &range, sizeof range);
    return weft__frame_call(frame, copy);
}

WEFT__DECLARE(static, void, run_piece, ((struct spread *, spread), (weft_range, range)));

struct piece_frame {
    WEFT__FRAME_START(void *, struct run_piece__arguments);
};

/* Written without the macros, since the call's type is known only at run time. */
static weft__step step_piece(weft__frame *frame, void *result)
{
    const struct run_piece__arguments *piece = &((struct piece_frame *)frame)->weft__arguments;
    struct spread *spread = piece->spread;
    const weft__call *call = call_at(spread, piece->range.first);

    if (!frame->resume) {
        weft__outcome outcome = spread->is_range ? call_with_range(frame, spread, piece->range)
                                                 : weft__frame_call(frame, call);

        frame->resume = 1;
        if (outcome.suspended)
            return (weft__step){outcome.suspended};
        result = outcome.result;
    }
    if (weft__unlikely(!result)) {
        frame->cleanups |= WEFT__FRAME_ABANDONED;
        note_error(spread, -ENOMEM);
    } else if (spread->results) {
        size_t size = call->function->result_size;

        weft__copy_value(spread->results + piece->range.first * size, result, size);
    } else if (spread->is_range && weft__signed_result(call->function, result) < 0) {
        note_error(spread, weft__error_in_result(call->function, result));
    }
    return (weft__step){NULL};
}

static const weft__function run_piece__function =
    WEFT__DESCRIBE(struct piece_frame, struct run_piece__arguments, step_piece, "weft_fork_piece",
                   WEFT__BUILT_IN | WEFT__SEES_ABANDONMENT);

/* Gives how many parts of `size` it takes to hold `count`, which is not 0. */
static size_t count_parts(size_t count, size_t size)
{
    return (count - 1) / size + 1;
}

WEFT_ASYNC(void, run_span, ((struct spread *, spread), (weft_range, range)), (size_t end;))
{
    struct spread *spread = self->spread;
    weft_range *left = &self->range;

    WEFT_BEGIN;
    for (; left->first < left->end && !poll_for_stop(spread); left->first = self->end) {
        self->end =
            left->end - left->first > spread->grain ? left->first + spread->grain : left->end;
        WEFT_AWAIT(run_piece(spread, (weft_range){left->first, self->end}));
        /* weft_yield_if_due would record a cancellation as reported, although this piece has
         * completed. */
        if (weft__slice_is_spent(weft__here)) {
            weft__here->yield = WEFT__YIELD_FOR_SLICE;
            WEFT_SUSPEND();
        }
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, halve, ((struct spread *, spread), (weft_range, range)), ())
{
    struct spread *spread = self->spread;
    weft_range range = self->range;

    WEFT_BEGIN;
    if (poll_for_stop(spread))
        WEFT_RETURN();
    if (range.end - range.first > spread->span) {
        size_t middle =
            range.first + count_parts(range.end - range.first, spread->span) / 2 * spread->span;

        WEFT_AWAIT(
            weft_fork_join(WEFT_BRANCH(NULL, halve(spread, (weft_range){range.first, middle})),
                           WEFT_BRANCH(NULL, halve(spread, (weft_range){middle, range.end}))));
    } else if (spread->is_range) {
        WEFT_AWAIT(run_span(spread, range));
    } else {
        WEFT_AWAIT(run_piece(spread, range));
    }
    WEFT_RETURN();
}

static weft__step collect(weft__frame *frame, struct spread *spread, const void *result)
{
    return weft__step_return(frame, result ? weft__load(&spread->error, RELAXED) : -ENOMEM);
}

static weft__step begin(weft__frame *frame, struct spread *spread, weft_range range)
{
    if (range.first >= range.end)
        return weft__step_return(frame, range.first == range.end ? 0 : -EINVAL);

    __auto_type whole = halve(spread, range);
    weft__outcome outcome = weft__frame_call(frame, &whole.weft__head);

    frame->resume = 1;
    return outcome.suspended ? (weft__step){outcome.suspended}
                             : collect(frame, spread, outcome.result);
}

static void choose_sizes(struct spread *spread, weft_range range, size_t grain)
{
    size_t workers = weft_worker_count(weft_runtime_current()) ?: 1;
    size_t count = range.end > range.first ? range.end - range.first : 1;

    spread->grain = grain ?: count_parts(count, PIECES_FOR_EACH_WORKER * workers);
    spread->span = spread->grain *
                   count_parts(count_parts(count, spread->grain), SPANS_FOR_EACH_WORKER * workers);
}

weft__step weft__fork_range_step(weft__frame *frame, void *awaited_result)
{
    const weft__spread_head *head = (const void *)(frame + 1);
    struct spread *spread = weft__wrapper_state(frame);

    if (frame->resume)
        return collect(frame, spread, awaited_result);
    *spread = (struct spread){.calls = (const char *)(head + 1),
                              .call_size = frame->function->arguments_size - sizeof *head,
                              .is_range = true};
    choose_sizes(spread, head->range, head->grain);
    return begin(frame, spread, head->range);
}

struct all_frame {
    WEFT__FRAME_START(int *, struct weft__fork_all__arguments);
    struct spread spread;
};

static weft__step step_all(weft__frame *frame, void *awaited_result)
{
    struct all_frame *self = (struct all_frame *)frame;
    const struct weft__fork_all__arguments *given = &self->weft__arguments;

    if (frame->resume)
        return collect(frame, &self->spread, awaited_result);
    if (!given->calls && given->count > 0)
        return weft__step_return(frame, -EINVAL);
    self->spread = (struct spread){
        .calls = given->calls, .call_size = given->call_size, .results = given->results, .span = 1};
    frame->line = __LINE__;
    return begin(frame, &self->spread, (weft_range){0, given->count});
}

const weft__function weft__fork_all__function =
    WEFT__DESCRIBE(struct all_frame, struct weft__fork_all__arguments, step_all, "weft_fork_all",
                   WEFT__BUILT_IN | WEFT__SEES_ABANDONMENT);
