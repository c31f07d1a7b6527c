/* The shelves of a heap's reserve, and what leaves them. */
#include "base/memory/reserve.h"

#include "base/memory/pool_core.h"

/* Mapping memory and touching it again costs about a millisecond for each few megabytes, which is
 * little beside a pause of this length. */
#define AGEING_PERIOD WEFT_MS(100)

enum {
    SHELVES = 1 + WEFT__LARGE_CLASSES
};

void *weft__reserve_take(struct weft__heap *heap, size_t shelf)
{
    struct weft__shelf *from = &heap->reserve.shelves[shelf];
    struct weft__link *link = from->top;

    if (!link)
        return NULL;
    from->top = link->next;
    if (--from->count < from->idle)
        from->idle = from->count;
    heap->reserve.bytes -= weft__shelf_size(shelf);
    return link;
}

static size_t large_bytes(const struct weft__reserve *reserve)
{
    return reserve->bytes - reserve->shelves[WEFT__SLAB_SHELF].count * WEFT__SLAB_SIZE;
}

void weft__reserve_put(struct weft__heap *heap, size_t shelf, void *mapping)
{
    struct weft__shelf *to = &heap->reserve.shelves[shelf];
    struct weft__link *link = mapping;
    size_t size = weft__shelf_size(shelf);

    if (shelf != WEFT__SLAB_SHELF && large_bytes(&heap->reserve) + size > WEFT__LARGE_MAX) {
        weft__pool_unmap(heap, mapping, size);
        return;
    }
    link->next = to->top;
    to->top = link;
    to->count++;
    heap->reserve.bytes += size;
}

static void give_back(struct weft__heap *heap, size_t shelf, uint32_t most, size_t kept)
{
    for (; most > 0 && heap->reserve.bytes > kept; most--)
        weft__pool_unmap(heap, weft__reserve_take(heap, shelf), weft__shelf_size(shelf));
}

static void give_back_idle(struct weft__heap *heap, size_t kept)
{
    for (size_t shelf = SHELVES; shelf-- > 0;) {
        struct weft__shelf *aged = &heap->reserve.shelves[shelf];

        give_back(heap, shelf, aged->idle, kept);
        aged->idle = aged->count;
    }
}

void weft__reserve_age(struct weft__heap *heap, int64_t now)
{
    if (now < heap->reserve.next_ageing)
        return;
    heap->reserve.next_ageing = now + AGEING_PERIOD;
    give_back_idle(heap, WEFT__RESERVE_KEPT);
}

void weft__reserve_trim(struct weft__heap *heap, size_t kept)
{
    if (heap->reserve.bytes <= kept)
        return;
    give_back_idle(heap, kept);
    for (size_t shelf = SHELVES; shelf-- > 0;)
        give_back(heap, shelf, heap->reserve.shelves[shelf].count, kept);
}
