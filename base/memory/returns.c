/* Frees between threads: batches, inboxes, and collecting for a heap that is unlocked. */
#include "base/memory/returns.h"

#include "base/memory/pool_core.h"
#include "base/memory/reserve.h"
#include "base/memory/slab.h"

enum {
    BATCH_BYTES = 16 * 1024,
    MOST_OUTGOING_BYTES = 1024 * 1024,
};

static void put_large(struct weft__link *link)
{
    struct weft__large_header *header = WEFT__CONTAINER(link, struct weft__large_header, link);

    weft__reserve_put(header->heap, weft__large_shelf(header->size), header);
}

static void put_blocks(struct weft__link *link)
{
    for (struct weft__link *next; link; link = next) {
        next = link->next;
        weft__slab_put(weft__slab_of(link), link);
    }
}

void weft__returns_collect(struct weft__heap *heap)
{
    put_blocks(weft__inbox_take_newest_first(&heap->returned));
    for (struct weft__link *link = weft__inbox_take_newest_first(&heap->returned_large), *next;
         link; link = next) {
        next = link->next;
        put_large(link);
    }
}

static size_t kept_while_unlocked(const struct weft__heap *heap)
{
    return weft__pool_is_closed(heap->pool) ? 0 : WEFT__RESERVE_KEPT;
}

static void trim_and_unlock(struct weft__heap *heap)
{
    weft__reserve_trim(heap, kept_while_unlocked(heap));
    weft__unlock(&heap->lock);
}

/* A thread calls this after it pushes to an inbox, and after it unlocks the heap. If one thread
 * does each, the fence makes at least one of them see what the other did, so no block is left in
 * the inbox of an unlocked heap. */
static void collect_if_unlocked(struct weft__heap *heap)
{
    for (;;) {
        weft__fence(SEQ_CST);
        if ((weft__inbox_is_empty(&heap->returned) &&
             weft__inbox_is_empty(&heap->returned_large)) ||
            !weft__try_lock(&heap->lock))
            return;
        weft__returns_collect(heap);
        trim_and_unlock(heap);
    }
}

void weft__returns_unlock(struct weft__heap *heap)
{
    trim_and_unlock(heap);
    collect_if_unlocked(heap);
}

/* A shared heap is locked only for moments. So a thread that frees to it waits for the lock, its
 * inboxes stay empty, and unlocking it needs no fence. */
static void unlock_shared(struct weft__heap *shared)
{
    if (weft__likely(shared->reserve.bytes <= kept_while_unlocked(shared))) {
        weft__unlock(&shared->lock);
        return;
    }
    /* If the runtime is gone, the mappings that the trim frees may hold the pool's last
     * references. */
    weft__heap_retain(shared);
    trim_and_unlock(shared);
    weft__heap_release(shared);
}

static void send_batch(struct weft__heap *own, struct weft__return_batch *batch)
{
    struct weft__heap *to = &own->pool->heaps[batch - own->outgoing.batches];

    if (to->is_shared) {
        weft__lock(&to->lock);
        put_blocks(batch->newest);
        unlock_shared(to);
    } else {
        weft__inbox_push_chain(&to->returned, batch->newest, batch->oldest);
        collect_if_unlocked(to);
    }
    own->outgoing.bytes -= batch->bytes;
    batch->bytes = 0;
    batch->newest = NULL;
}

void weft__returns_send(struct weft__heap *own)
{
    for (struct weft__return_batch *batch = own->outgoing.pending; batch;
         batch = batch->next_pending) {
        if (batch->newest)
            send_batch(own, batch);
        batch->is_pending = false;
    }
    own->outgoing.pending = NULL;
}

static void add_to_batch(struct weft__heap *own, const struct weft__slab *slab,
                         struct weft__link *link)
{
    struct weft__return_batch *batch = &own->outgoing.batches[slab->heap - own->pool->heaps];

    if (!batch->is_pending) {
        batch->is_pending = true;
        batch->next_pending = own->outgoing.pending;
        own->outgoing.pending = batch;
    }
    if (!batch->newest)
        batch->oldest = link;
    link->next = batch->newest;
    batch->newest = link;
    batch->bytes += slab->block_size;
    own->outgoing.bytes += slab->block_size;
    if (batch->bytes >= BATCH_BYTES)
        send_batch(own, batch);
    else if (own->outgoing.bytes >= MOST_OUTGOING_BYTES)
        weft__returns_send(own);
}

static void send_one(struct weft__heap *to, struct weft__inbox *inbox, struct weft__link *link)
{
    /* If the runtime is gone, this block may be all that keeps the pool alive. */
    weft__heap_retain(to);
    weft__inbox_push(inbox, link);
    collect_if_unlocked(to);
    weft__heap_release(to);
}

void weft__return_block(struct weft__heap *own, struct weft__block *block)
{
    struct weft__slab *slab = weft__slab_of(block);
    struct weft__heap *heap = slab->heap;

    if (heap == own) {
        weft__slab_put(slab, &block->link);
    } else if (own && own->pool == heap->pool) {
        add_to_batch(own, slab, &block->link);
    } else if (heap->is_shared) {
        weft__lock(&heap->lock);
        weft__slab_put(slab, &block->link);
        unlock_shared(heap);
    } else {
        send_one(heap, &heap->returned, &block->link);
    }
}

void weft__return_large(struct weft__heap *own, struct weft__large_header *header)
{
    struct weft__heap *heap = header->heap;

    if (heap == own) {
        put_large(&header->link);
    } else if (heap->is_shared) {
        /* A full reserve gives the block back at once, and it may be all that keeps the pool. */
        weft__heap_retain(heap);
        weft__lock(&heap->lock);
        put_large(&header->link);
        trim_and_unlock(heap);
        weft__heap_release(heap);
    } else {
        send_one(heap, &heap->returned_large, &header->link);
    }
}
