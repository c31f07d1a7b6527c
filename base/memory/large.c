/* Blocks too large for a slab. Each is a mapping, which waits in its heap's reserve when free. */
#include "base/memory/pool.h"
#include "base/memory/reserve.h"
#include "base/memory/returns.h"

enum {
    LARGEST_QUARANTINED = 256 * 1024
};

static struct weft__large_header *header_of(void *memory)
{
    return (struct weft__large_header *)memory - 1;
}

static bool has_shelf(size_t mapping_size)
{
    return mapping_size > WEFT__SMALL_MAX && mapping_size <= WEFT__LARGE_MAX;
}

void *weft__large_allocate(struct weft__heap *heap, size_t size)
{
    struct weft__large_header *header = NULL;

    if (size > PTRDIFF_MAX)
        return NULL;
    size += sizeof *header;
    if (has_shelf(size)) {
        size_t shelf = weft__large_shelf(size);

        size = weft__shelf_size(shelf);
        weft__returns_collect(heap);
        if ((header = weft__reserve_take(heap, shelf)))
            weft__unpoison(header + 1, size - sizeof *header);
    }
    if (!header && !(header = weft__pool_map(heap, size, WEFT__CACHE_LINE)))
        return NULL;
    *header = (struct weft__large_header){.heap = heap, .size = size};
    return header + 1;
}

void weft__large_free(void *memory)
{
    struct weft__large_header *header = header_of(memory);

    weft__pool_unmap(header->heap, header, header->size);
}

WEFT__COLD static void recycle_checked(struct weft__heap *own, struct weft__large_header *header)
{
    if (weft__large_shelf(header->size) > weft__large_shelf(sizeof *header + LARGEST_QUARANTINED)) {
        weft__large_free(header + 1);
        return;
    }
    weft__poison(header + 1, header->size - sizeof *header);

    struct weft__link *leaving = weft__quarantine_swap(&header->heap->pool->large_quarantine,
                                                       &header->link, LARGEST_QUARANTINED);
    if (leaving)
        weft__return_large(own, WEFT__CONTAINER(leaving, struct weft__large_header, link));
}

void weft__large_recycle(struct weft__heap *own, void *memory)
{
    struct weft__large_header *header = header_of(memory);

    if (!has_shelf(header->size))
        weft__large_free(memory);
    else if (weft__unlikely(weft__memory_is_checked))
        recycle_checked(own, header);
    else
        weft__return_large(own, header);
}

void weft__large_close_quarantine(struct weft__pool *pool)
{
    for (struct weft__link *link = weft__quarantine_close(&pool->large_quarantine), *next; link;
         link = next) {
        next = link->next;
        weft__large_free(WEFT__CONTAINER(link, struct weft__large_header, link) + 1);
    }
}
