/* A heap's slow paths: finding and retiring slabs, and frees between threads. */
#include "base/memory/heap.h"

#include "base/memory/pool.h"

enum {
    RESERVE_SLABS = 16, /* so that an ordinary swing in load calls no allocator */
    OUTGOING_BATCH = 64,
    CARVE_BYTES = 4096, /* pages are touched only as they are needed */
};

void weft__heap_init(struct weft__heap *heap, struct weft__pool *pool, const weft_allocator *user,
                     int node)
{
    *heap = (struct weft__heap){.pool = pool};
    for (unsigned bin = 0; bin < 2 * WEFT__SIZE_CLASSES; bin++)
        weft__list_init(&heap->partial[bin]);
    weft__list_init(&heap->reserve);
    weft__source_init(&heap->source, user, node);
}

static uint32_t block_size_of(unsigned bin)
{
    unsigned size_class = bin % WEFT__SIZE_CLASSES;

    if (size_class < 16)
        return (size_class + 1) * 16;
    return (5 + size_class % 4) << (size_class / 4 + 2);
}

static bool carve(struct weft__slab *slab)
{
    uint32_t capacity = (uint32_t)(WEFT__SLAB_SIZE - sizeof *slab) / slab->block_size;
    uint32_t first = weft__load(&slab->carved, RELAXED);
    uint32_t end = first + 1 + CARVE_BYTES / slab->block_size;

    if (end > capacity)
        end = capacity;
    for (uint32_t number = end; number-- > first;) {
        struct weft__block *block = weft__slab_block(slab, number);

        weft__unpoison(block, sizeof *block);
        weft__note_write(&block->liveness);
        *block = (struct weft__block){.link = {slab->free}};
        slab->free = &block->link;
    }
    /* Pairs with the load in weft__pool_walk, which must see each liveness zeroed. */
    weft__store(&slab->carved, end, RELEASE);
    return end > first;
}

static struct weft__slab *start_slab(struct weft__heap *heap, unsigned bin)
{
    struct weft__list *kept = weft__list_take(&heap->reserve);
    struct weft__slab *slab;

    if (kept) {
        heap->reserve_count--;
        slab = WEFT__CONTAINER(kept, struct weft__slab, vacancy);
    } else if (!(slab = weft__pool_map(heap, WEFT__SLAB_SIZE, WEFT__SLAB_SIZE))) {
        return NULL;
    }
    *slab = (struct weft__slab){.heap = heap, .block_size = block_size_of(bin), .bin = bin};
    weft__list_init(&slab->vacancy);
    weft__poison(slab + 1, WEFT__SLAB_SIZE - sizeof *slab);
    if (bin >= WEFT__SIZE_CLASSES)
        weft__pool_list(heap->pool, slab);
    return slab;
}

static void retire_slab(struct weft__heap *heap, struct weft__slab *slab)
{
    weft__list_remove(&slab->vacancy);
    if (slab->bin >= WEFT__SIZE_CLASSES && !weft__pool_unlist(heap->pool, slab))
        return;
    weft__list_prepend(&heap->reserve, &slab->vacancy);
    heap->reserve_count++;
}

void weft__heap_refile(struct weft__slab *slab)
{
    struct weft__heap *heap = slab->heap;

    if (slab->is_full) {
        slab->is_full = false;
        weft__list_append(&heap->partial[slab->bin], &slab->vacancy);
    }
    if (slab->used == 0 && slab != heap->current[slab->bin])
        retire_slab(heap, slab);
}

static void collect(struct weft__heap *heap)
{
    for (struct weft__link *link = weft__inbox_take_newest_first(&heap->returned), *next; link;
         link = next) {
        next = link->next;
        weft__slab_put(weft__slab_of(link), link);
    }
}

struct weft__slab *weft__heap_refill(struct weft__heap *heap, unsigned bin)
{
    struct weft__slab *slab = heap->current[bin];

    collect(heap);
    if (slab) {
        if (slab->free || carve(slab))
            return slab;
        slab->is_full = true;
    }

    struct weft__list *partial = weft__list_take(&heap->partial[bin]);
    if (partial)
        slab = WEFT__CONTAINER(partial, struct weft__slab, vacancy);
    else if ((slab = start_slab(heap, bin)))
        carve(slab);
    heap->current[bin] = slab;
    return slab;
}

static void trim(struct weft__heap *heap)
{
    bool closed = weft__pool_is_closed(heap->pool);

    for (unsigned bin = 0; closed && bin < 2 * WEFT__SIZE_CLASSES; bin++) {
        struct weft__slab *slab = heap->current[bin];

        heap->current[bin] = NULL;
        if (slab && slab->used == 0)
            retire_slab(heap, slab);
    }
    while (heap->reserve_count > (closed ? 0 : RESERVE_SLABS)) {
        struct weft__list *coldest = heap->reserve.previous;

        weft__list_remove(coldest);
        heap->reserve_count--;
        weft__pool_unmap(heap, WEFT__CONTAINER(coldest, struct weft__slab, vacancy),
                         WEFT__SLAB_SIZE);
    }
}

/* Runs after a push to `returned`, and after an unlock. Of two threads that do one each, the fence
 * makes at least one see what the other did, so no block is left in an unattended heap. */
static void collect_if_unattended(struct weft__heap *heap)
{
    for (;;) {
        weft__fence(SEQ_CST);
        if (weft__inbox_is_empty(&heap->returned) || !weft__try_lock(&heap->attendance))
            return;
        collect(heap);
        trim(heap);
        weft__unlock(&heap->attendance);
    }
}

/* The shared heap is attended only for moments, so waiting for it is cheaper than `returned`. */
static void put_in_shared(struct weft__heap *shared, struct weft__link *link, unsigned count)
{
    struct weft__pool *pool = shared->pool;

    weft__heap_attend(shared);
    for (struct weft__link *next; count-- > 0; link = next) {
        next = link->next;
        weft__slab_put(weft__slab_of(link), link);
    }
    if (weft__likely(shared->reserve_count <= RESERVE_SLABS && !weft__pool_is_closed(pool))) {
        weft__unlock(&shared->attendance);
        return;
    }
    weft__pool_retain(pool);
    trim(shared);
    weft__unlock(&shared->attendance);
    weft__pool_release(pool);
}

static void send_outgoing(struct weft__heap *own)
{
    unsigned count = own->outgoing.count;

    if (count == 0)
        return;
    own->outgoing.count = 0;
    if (own->outgoing.to == weft__pool_shared_heap(own->pool)) {
        put_in_shared(own->outgoing.to, own->outgoing.newest, count);
        return;
    }
    weft__inbox_push_chain(&own->outgoing.to->returned, own->outgoing.newest, own->outgoing.oldest);
    collect_if_unattended(own->outgoing.to);
}

void weft__heap_free_foreign(struct weft__heap *own, struct weft__block *block)
{
    struct weft__heap *heap = weft__slab_of(block)->heap;
    struct weft__pool *pool = heap->pool;

    if (!own || own->pool != pool) {
        if (heap == weft__pool_shared_heap(pool)) {
            put_in_shared(heap, &block->link, 1);
            return;
        }
        /* The runtime may be gone, and then the block is all that keeps the pool. */
        weft__pool_retain(pool);
        weft__inbox_push(&heap->returned, &block->link);
        collect_if_unattended(heap);
        weft__pool_release(pool);
        return;
    }
    if (own->outgoing.to != heap || own->outgoing.count == OUTGOING_BATCH)
        send_outgoing(own);
    if (own->outgoing.count++ == 0)
        own->outgoing.oldest = &block->link;
    block->link.next = own->outgoing.newest;
    own->outgoing.newest = &block->link;
    own->outgoing.to = heap;
}

void weft__heap_free_checked(struct weft__heap *own, struct weft__block *block)
{
    const struct weft__slab *slab = weft__slab_of(block);
    struct weft__quarantine *quarantine =
        &slab->heap->pool->quarantines[slab->bin % WEFT__SIZE_CLASSES];

    weft__poison(block + 1, slab->block_size - sizeof *block);

    struct weft__link *leaving = weft__quarantine_swap(quarantine, &block->link, slab->block_size);
    if (leaving)
        weft__heap_recycle(own, WEFT__CONTAINER(leaving, struct weft__block, link));
}

void weft__heap_tidy(struct weft__heap *heap, bool trim_reserve)
{
    send_outgoing(heap);
    collect(heap);
    if (trim_reserve)
        trim(heap);
}

void weft__heap_attend(struct weft__heap *heap)
{
    weft__lock(&heap->attendance);
}

void weft__heap_leave(struct weft__heap *heap)
{
    weft__heap_tidy(heap, true);
    weft__unlock(&heap->attendance);
    collect_if_unattended(heap);
}
