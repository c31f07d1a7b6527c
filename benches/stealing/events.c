/* A binary heap of events. */
#include "events.h"

#include <stdbool.h>

static bool earlier(const struct event *a, const struct event *b)
{
    return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

void events_push(struct events *events, uint64_t time, enum event_kind kind, unsigned subject)
{
    struct event event = {time, events->pushed++, kind, subject};
    size_t at = events->count++;

    for (; at && earlier(&event, &events->heap[(at - 1) / 2]); at = (at - 1) / 2)
        events->heap[at] = events->heap[(at - 1) / 2];
    events->heap[at] = event;
}

struct event events_pop(struct events *events)
{
    struct event *heap = events->heap;
    struct event first = heap[0], last = heap[--events->count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < events->count; at = child) {
        child += child + 1 < events->count && earlier(&heap[child + 1], &heap[child]);
        if (!earlier(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}
