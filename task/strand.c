/* A frame stack's slow paths: its segments' memory, clean-up sections and abandonment. */
#include "task/strand.h"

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

void weft__frame_propagate_abandonment(weft__frame *frame)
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
            region->running_cleanups--;
        return -1;
    }
    if (!(frame->cleanups & WEFT__FRAME_CLEANING))
        region->running_cleanups++;

    int section = 31 - __builtin_clz(armed);
    frame->cleanups = (frame->cleanups | WEFT__FRAME_CLEANING) & ~(1U << section);
    return section;
}
