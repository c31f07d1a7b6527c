/* A frame stack's slow paths: new segments, clean-up sections and abandonment. */
#include "task/strand.h"

enum {
    FIRST_SEGMENT = 384,
    MOST_DOUBLINGS = 6,
    SPARE_ROOM = 128, /* so that a large frame's own callees rarely need another segment */
};

struct weft__segment *weft__segment_init(void *memory, size_t size)
{
    struct weft__segment *segment = memory;

    if (segment) {
        segment->size = size;
        weft__segment_end(segment)->next = NULL;
    }
    return segment;
}

void weft__segments_free(struct weft__heap *own, struct weft__segment *segment)
{
    while (segment) {
        struct weft__segment *next = weft__segment_end(segment)->next;

        weft__free(own, segment, segment->size);
        segment = next;
    }
}

/* Segments double while one poll keeps going deeper, and are small for a task that waits. */
WEFT__OUT_OF_LINE static struct weft__segment *add_segment(struct weft__context *here,
                                                           weft__frame *caller, size_t needed)
{
    size_t size = (size_t)FIRST_SEGMENT << here->new_segments;

    if (here->new_segments < MOST_DOUBLINGS)
        here->new_segments++;
    if (size < needed + SPARE_ROOM)
        size = needed + SPARE_ROOM;
    if (WEFT__INJECTING)
        size = needed; /* so that each deeper frame can be refused */
    weft__strand_trim(here->heap, caller);
    return weft__segment_end_of(caller)->next =
               weft__segment_init(weft__allocate(here->heap, size), size);
}

WEFT__COLD static weft__outcome refuse_call(struct weft__context *here, weft__frame *caller,
                                            const weft__call *call)
{
    static const int narrow = -ENOMEM;
    static const int64_t wide = -ENOMEM, success = 0;
    const weft__function *function = call->function;
    const unsigned reports = WEFT__BUILT_IN | WEFT__SIGNED_RESULT;

    if (function->flags & WEFT__WORKS_WITHOUT_FRAME) {
        function->step(NULL, (void *)call);
        return (weft__outcome){NULL, (void *)&success};
    }
    if ((function->flags & reports) == reports)
        return (weft__outcome){NULL, function->result_size == sizeof narrow ? (void *)&narrow
                                                                            : (void *)&wide};
    here->bounce = WEFT__BOUNCE_ABANDON;
    return (weft__outcome){caller, NULL};
}

/* The thread's stack is checked only on entering a segment, so one that a large frame left behind
 * would let a recursion go too deep. */
static bool suits(const struct weft__segment *segment, size_t needed)
{
    return segment && segment->size >= needed &&
           segment->size - needed <= (size_t)FIRST_SEGMENT << MOST_DOUBLINGS;
}

weft__outcome weft__call_far(weft__frame *caller, const weft__call *call)
{
    struct weft__context *here = weft__here;
    struct weft__segment *segment = weft__segment_end_of(caller)->next;
    size_t needed =
        sizeof *segment + weft__frame_space(call->function) + sizeof(struct weft__segment_end);

    if (!suits(segment, needed) && !(segment = add_segment(here, caller, needed)))
        return refuse_call(here, caller, call);

    weft__frame *callee = weft__frame_place(segment + 1, weft__segment_end(segment), call, caller);

    /* Awaits that do not suspend nest on the thread's stack, so deep recursion must unwind it. */
    if (weft__unlikely((char *)__builtin_frame_address(0) < here->stack_limit)) {
        here->bounce = WEFT__BOUNCE_RESUME;
        return (weft__outcome){callee, NULL};
    }
    return (weft__outcome){callee->function->step(callee, NULL).suspended,
                           weft__frame_result(callee)};
}

void weft__frame_lose_callee(weft__frame *frame)
{
    if (frame->function->flags & WEFT__SEES_ABANDONMENT)
        return;
    frame->resume = 0; /* offsets count from the exit */
    frame->cleanups |= WEFT__FRAME_ABANDONED;
}

int weft__next_cleanup(weft__frame *frame)
{
    struct weft__region *region = weft__here->strand->region;
    uint32_t armed = frame->cleanups & (WEFT__FRAME_CLEANING - 1);

    if (!armed) {
        if (frame->cleanups & WEFT__FRAME_CLEANING)
            region->shields--;
        return -1;
    }
    if (!(frame->cleanups & WEFT__FRAME_CLEANING))
        region->shields++;

    int section = 31 - __builtin_clz(armed);
    frame->cleanups = (frame->cleanups | WEFT__FRAME_CLEANING) & ~(1U << section);
    return section;
}
