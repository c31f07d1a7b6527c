/* A strand is one stack of frames with one resume point. A task has one strand of its own, and one
 * more for each select branch or generator that it runs. Only the task's owner touches them.
 *
 * The stack is a chain of segments, and frames never move. A callee's frame directly follows its
 * caller's if it fits, and otherwise starts the next segment (far_call.c). A frame's `room` is the
 * distance to the end of its segment, where the link to the next segment is kept. So a call needs
 * no stack pointer, and a return does nothing to the stack.
 *
 * How a strand runs:
 *
 * 1. An await lays out the callee's frame and calls its step function, as a plain C call.
 * 2. A step that must wait returns its own frame. Each caller saves its resume point and returns
 *    that same frame, until weft__strand_run stores it in the strand.
 * 3. The next poll calls the step of that innermost frame directly.
 * 4. When that frame ends, its caller is no longer on the thread's stack. So weft__strand_run calls
 *    the caller's step with the result, and so on outwards.
 *
 * If a frame cannot be allocated and the await has no way to give -ENOMEM, the caller is
 * *abandoned*: it runs its clean-up sections and ends without a result. Its own caller is abandoned
 * in turn, up to a frame that has WEFT__SEES_ABANDONMENT, or to the strand's first. */
#pragma once

#include "task/context.h"
#include "task/region.h"

#include <string.h>

struct weft__strand {
    weft__frame *frame;          /* the innermost frame, while the strand is suspended */
    struct weft__region *region; /* the innermost region */
    struct weft__region root;
};

struct WEFT__WORD_ALIGNED weft__segment {
    size_t size; /* of the allocation; frames follow */
};

struct WEFT__WORD_ALIGNED weft__segment_end {
    struct weft__segment *next;
};

/* The room after a first frame: enough to sleep, join or use a channel without a new segment. */
#define WEFT__CALLEE_ROOM 96

/* The most that a task's block grows to, for a function whose tasks have needed more. */
#define WEFT__MOST_CALLEE_ROOM 512

/* A frame's `resume` holds this when the frame has its result already, and suspended only to yield.
 * The next poll then resumes its caller. */
#define WEFT__RESUME_CALLER INT32_MIN

/* A flag for a built-in function that must take effect even if its frame cannot be allocated. Its
 * step is then called with a NULL frame, and with the call as its second argument. The step must
 * not wait, and the await gives 0. */
#define WEFT__WORKS_WITHOUT_FRAME 0x80

/* The top bits of a frame's `cleanups`. The first says that the frame is running its clean-up
 * sections. */
#define WEFT__FRAME_CLEANING (1U << 30)
#define WEFT__FRAME_ABANDONED (1U << 31)

static inline struct weft__segment_end *weft__segment_end_of(weft__frame *frame)
{
    return (struct weft__segment_end *)(void *)((char *)frame + frame->room);
}

static inline void *weft__frame_result(weft__frame *frame)
{
    return (char *)frame + frame->function->result_offset;
}

/* Says whether the frame's line number refers to weft's source. A wrapper such as weft_timeout is
 * built in too, but its macro records a line of the program. */
static inline bool weft__frame_is_library(const weft__frame *frame)
{
    return (frame->function->flags & WEFT__BUILT_IN) && frame->line != 0;
}

/* Gives the bytes to reserve for a frame of `function`, including the most padding that its
 * alignment can need. */
static inline size_t weft__frame_space(const weft__function *function)
{
    return (size_t)function->size + function->alignment - WEFT__FRAME_ALIGNMENT;
}

/* Finds a function's entry in the table of room hints. A collision only wastes a little memory. The
 * index uses the address bits that are the same in every run. */
static inline uint8_t *weft__room_hint(struct weft__shared *shared, const weft__function *function)
{
    return &shared->extra_room[(uintptr_t)function / 8 % WEFT__ROOM_HINTS];
}

/* The room to leave after a new task's first frame. A task that outgrows its block makes later
 * tasks of its function start with more, so that a connection's I/O calls need no segment of their
 * own. */
static inline size_t weft__callee_room(struct weft__shared *shared, const weft__function *function)
{
    return WEFT__CALLEE_ROOM + (size_t)8 * weft__load(weft__room_hint(shared, function), RELAXED);
}

/* Copies a value of 0, 4 or 8 bytes without calling memcpy. Returns false for any other size. */
static inline bool weft__copy_word(void *to, const void *from, size_t size)
{
    if (weft__likely(size == 8))
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        return size == 0;
    return true;
}

static inline void weft__copy_value(void *to, const void *from, size_t size)
{
    if (!weft__copy_word(to, from, size))
        memcpy(to, from, size);
}

#define WEFT__FEW_ARGUMENT_BYTES 96

/* Copies word by word, which is safe because calls and frames are padded to whole words. The caller
 * has just stored those words, and a wider load would defeat store forwarding. */
static inline void weft__copy_arguments(char *to, const char *from, size_t size)
{
    if (weft__unlikely(size > WEFT__FEW_ARGUMENT_BYTES)) {
        memcpy(to, from, size);
        return;
    }
    for (size_t done = 0; done < size; done += 8) {
        memcpy(to + done, from + done, 8);
        __asm__("" : "+r"(done)); /* keeps the compiler from widening the loop */
    }
}

static inline bool weft__is_overaligned(const weft__function *function)
{
    return function->alignment > WEFT__FRAME_ALIGNMENT;
}

WEFT__INLINE void weft__frame_begin(weft__frame *frame, struct weft__segment_end *end,
                                    const weft__function *function, weft__frame *caller)
{
    frame->function = function;
    frame->caller = caller;
    frame->resume = 0;
    frame->line = 0;
    frame->room = (uint32_t)((char *)end - (char *)frame);
    frame->cleanups = 0;
}

/* Lays out a frame at `space`, for a call whose `inline_size` fits before `end`. */
WEFT__INLINE weft__frame *weft__frame_place_near(void *space, struct weft__segment_end *end,
                                                 const weft__call *call, weft__frame *caller)
{
    const weft__function *function = call->function;
    weft__frame *frame = space;

    weft__copy_arguments((char *)(frame + 1), (const char *)(call + 1), function->arguments_size);
    weft__frame_begin(frame, end, function, caller);
    return frame;
}

/* Lays out a frame for any call, at or after `space`, in the segment that ends at `end`. */
WEFT__INLINE weft__frame *weft__frame_place(void *space, struct weft__segment_end *end,
                                            const weft__call *call, weft__frame *caller)
{
    const weft__function *function = call->function;

    if (weft__likely(!weft__is_overaligned(function)))
        return weft__frame_place_near(space, end, call, caller);

    weft__frame *frame = weft__align_pointer(space, function->alignment);
    weft__frame_begin(frame, end, function, caller);
    memcpy((char *)frame + weft__round_up(sizeof *frame, function->arguments_alignment),
           (const char *)call + weft__round_up(sizeof *call, function->arguments_alignment),
           function->arguments_size);
    return frame;
}

/* Awaits `call`, for a step that is written without the macros. */
WEFT__INLINE weft__outcome weft__frame_call(weft__frame *caller, const weft__call *call)
{
    uint32_t taken = caller->function->size;

    if (weft__unlikely(call->function->inline_size > caller->room - taken))
        return weft__call_far(caller, call);

    weft__frame *callee =
        weft__frame_place_near((char *)caller + taken, weft__segment_end_of(caller), call, caller);
    return (weft__outcome){callee->function->step(callee, NULL).suspended,
                           weft__frame_result(callee)};
}

/* Gives the call or value that follows the one-word head of a wrapper's arguments: see
 * WEFT__HEADED. A wrapper is a built-in function whose descriptor a macro makes in the program. */
static inline void *weft__wrapper_inner(weft__frame *frame)
{
    return (char *)(frame + 1) + WEFT__FRAME_ALIGNMENT;
}

/* Gives the words that a wrapper's frame reserves for the runtime. They follow the result. */
static inline void *weft__wrapper_state(weft__frame *frame)
{
    const weft__function *function = frame->function;

    return (char *)frame + weft__round_up(function->result_offset + function->result_size, 8);
}

static inline struct weft__segment_end *weft__segment_end(struct weft__segment *segment)
{
    return (struct weft__segment_end *)(void *)((char *)segment + segment->size) - 1;
}

/* Makes the `size` bytes at `memory` an empty segment. Gives NULL if `memory` is NULL. */
struct weft__segment *weft__segment_init(void *memory, size_t size);

/* Frees `segment` and those after it. */
void weft__segments_free(struct weft__heap *own, struct weft__segment *segment);

/* Frees the segments beyond `frame`'s, so that a waiting task holds only what it uses. */
static inline void weft__strand_trim(struct weft__heap *own, weft__frame *frame)
{
    struct weft__segment_end *end = weft__segment_end_of(frame);

    if (weft__unlikely(end->next)) {
        weft__segments_free(own, end->next);
        end->next = NULL;
    }
}

static inline void weft__strand_init(struct weft__strand *strand, weft__frame *frame,
                                     struct weft__region *outer, enum weft__region_role role)
{
    strand->frame = frame;
    strand->region = &strand->root;
    strand->root = (struct weft__region){.outer = outer, .role = (uint8_t)role};
}

/* Abandons a frame whose callee gave no result, unless the frame has WEFT__SEES_ABANDONMENT. */
void weft__frame_propagate_abandonment(weft__frame *frame);

/* Runs the strand. Returns false when a frame waits, and true when the first frame has ended. */
WEFT__INLINE bool weft__strand_run(struct weft__context *here, struct weft__strand *strand)
{
    weft__frame *frame = strand->frame;
    void *awaited = NULL;

    here->strand = strand;
    if (frame->resume == WEFT__RESUME_CALLER && frame->caller) {
        awaited = weft__frame_result(frame);
        frame = frame->caller;
    }
    for (;;) {
        weft__store(&here->resumed_function, frame->function, RELAXED);
        weft__store(&here->resumed_line, frame->line, RELAXED);

        weft__frame *suspended = frame->function->step(frame, awaited).suspended;

        if (suspended) {
            if (weft__likely(here->trampoline == WEFT__TRAMPOLINE_NONE)) {
                strand->frame = suspended;
                weft__strand_trim(here->heap, suspended);
                weft__inject_at_await();
                return false;
            }
            /* The frame is not waiting. It only unwound the thread's stack: see
             * weft__trampoline. */
            frame = suspended;
            awaited = NULL;
            if (here->trampoline == WEFT__TRAMPOLINE_ABANDON)
                weft__frame_propagate_abandonment(frame);
            here->trampoline = WEFT__TRAMPOLINE_NONE;
        } else if (!frame->caller) {
            weft__strand_trim(here->heap, frame);
            return true;
        } else {
            awaited = frame->cleanups & WEFT__FRAME_ABANDONED ? NULL : weft__frame_result(frame);
            frame = frame->caller;
            if (weft__unlikely(!awaited))
                weft__frame_propagate_abandonment(frame);
        }
    }
}

/* Gives a signed result's value, and 0 for any other. */
static inline int64_t weft__signed_result(const weft__function *function, const void *result)
{
    if (!(function->flags & WEFT__SIGNED_RESULT))
        return 0;
    return function->result_size == sizeof(int) ? *(const int *)result : *(const int64_t *)result;
}

/* Gives a signed result if it is negative, clamped to an `int`, and otherwise 0. */
static inline int weft__error_in_result(const weft__function *function, const void *result)
{
    int64_t value = weft__signed_result(function, result);

    return value >= 0 ? 0 : value < INT32_MIN ? INT32_MIN : (int)value;
}
