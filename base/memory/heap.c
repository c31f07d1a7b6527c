/* A heap's slow paths, and locking and unlocking it. */
#include "base/memory/heap.h"

#include "base/clock.h"
#include "base/memory/pool_core.h"
#include "base/memory/reserve.h"
#include "base/memory/returns.h"

void *weft__heap_allocate_slowly(struct weft__heap *heap, size_t bin)
{
    weft__returns_collect(heap);
    return weft__slabs_allocate(heap, bin);
}

/* Returns the block that leaves the quarantine to make room, or NULL. */
WEFT__COLD static struct weft__block *quarantine(struct weft__block *block)
{
    const struct weft__slab *slab = weft__slab_of(block);

    weft__poison(block + 1, slab->block_size - sizeof *block);

    struct weft__link *leaving =
        weft__quarantine_swap(&slab->heap->pool->quarantines[slab->bin % WEFT__SIZE_CLASSES],
                              &block->link, slab->block_size);
    return leaving ? WEFT__CONTAINER(leaving, struct weft__block, link) : NULL;
}

void weft__heap_free_slowly(struct weft__heap *own, struct weft__block *block)
{
    if (weft__likely(!weft__memory_is_checked) || (block = quarantine(block)))
        weft__return_block(own, block);
}

void weft__heap_tidy(struct weft__heap *heap, bool thorough)
{
    weft__returns_collect(heap);
    if (weft__unlikely(thorough)) {
        weft__returns_send(heap);
        weft__reserve_age(heap, weft__clock());
    }
}

void weft__heap_lock(struct weft__heap *heap)
{
    weft__lock(&heap->lock);
}

void weft__heap_unlock(struct weft__heap *heap)
{
    weft__returns_send(heap);
    weft__returns_collect(heap);
    weft__returns_unlock(heap);
}

int64_t weft__heap_park(struct weft__heap *heap, int64_t now, int64_t deadline)
{
    weft__returns_send(heap);
    weft__returns_collect(heap);
    weft__reserve_age(heap, now);
    heap->is_locked_while_parked = weft__reserve_has_surplus(heap);
    if (heap->is_locked_while_parked)
        return heap->reserve.next_ageing < deadline ? heap->reserve.next_ageing : deadline;
    weft__returns_unlock(heap);
    return deadline;
}

void weft__heap_unpark(struct weft__heap *heap)
{
    /* Only the heap's worker touches this flag. */
    if (!heap->is_locked_while_parked)
        weft__heap_lock(heap);
}
