/* Blocks too large for a slab, each straight from a heap's source. Any thread may call these. */
#include "base/memory/pool.h"

enum {
    LARGEST_QUARANTINED = 256 * 1024
};

struct header {
    _Alignas(WEFT__CACHE_LINE) struct weft__heap *heap;
    size_t size;            /* without the header */
    struct weft__link link; /* in the quarantine */
};

void *weft__large_allocate(struct weft__heap *heap, size_t size)
{
    struct header *header = weft__pool_map(heap, sizeof *header + size, WEFT__CACHE_LINE);

    if (!header)
        return NULL;
    *header = (struct header){.heap = heap, .size = size};
    return header + 1;
}

static void unmap(struct weft__link *link)
{
    struct header *header = WEFT__CONTAINER(link, struct header, link);

    weft__pool_unmap(header->heap, header, sizeof *header + header->size);
}

void weft__large_free(void *memory)
{
    struct header *header = (struct header *)memory - 1;
    struct weft__link *leaving = &header->link;

    if (weft__memory_is_checked && header->size <= LARGEST_QUARANTINED) {
        weft__poison(memory, header->size);
        leaving = weft__quarantine_swap(&header->heap->pool->large_quarantine, leaving,
                                        LARGEST_QUARANTINED);
    }
    if (leaving)
        unmap(leaving);
}

void weft__large_close_quarantine(struct weft__pool *pool)
{
    for (struct weft__link *link = weft__quarantine_close(&pool->large_quarantine), *next; link;
         link = next) {
        next = link->next;
        unmap(link);
    }
}
