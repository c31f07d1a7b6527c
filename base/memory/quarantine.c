/* The queue of a quarantine. */
#include "base/memory/quarantine.h"

enum {
    MOST_BLOCKS = 1024,
    MOST_BYTES = 4 * 1024 * 1024
};

size_t weft__quarantine_capacity(size_t size)
{
    return MOST_BYTES / size < MOST_BLOCKS ? MOST_BYTES / size : MOST_BLOCKS;
}

struct weft__link *weft__quarantine_swap(struct weft__quarantine *quarantine,
                                         struct weft__link *link, size_t size)
{
    struct weft__link *leaving = NULL;

    weft__lock(&quarantine->lock);
    link->next = NULL;
    *(quarantine->oldest ? &quarantine->newest->next : &quarantine->oldest) = link;
    quarantine->newest = link;
    if (quarantine->is_closed || quarantine->count == weft__quarantine_capacity(size)) {
        leaving = quarantine->oldest;
        quarantine->oldest = leaving->next;
    } else {
        quarantine->count++;
    }
    weft__unlock(&quarantine->lock);
    return leaving;
}

struct weft__link *weft__quarantine_close(struct weft__quarantine *quarantine)
{
    weft__lock(&quarantine->lock);
    struct weft__link *all = quarantine->oldest;
    quarantine->oldest = NULL;
    quarantine->is_closed = true;
    weft__unlock(&quarantine->lock);
    return all;
}
