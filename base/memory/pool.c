/* A pool's life, and its list of slabs. */
#include "base/memory/pool.h"

#include <stdlib.h>

struct weft__pool *weft__pool_create(unsigned workers, const int *nodes, const weft_allocator *user)
{
    struct weft__pool *pool =
        aligned_alloc(WEFT__CACHE_LINE, sizeof *pool + (workers + 1) * sizeof pool->heaps[0]);

    if (!pool)
        return NULL;
    *pool = (struct weft__pool){.references = 1, .heap_count = workers + 1};
    weft__list_init(&pool->listed);
    weft__list_init(&pool->doomed);
    for (unsigned i = 0; i <= workers; i++)
        weft__heap_init(&pool->heaps[i], pool, user, i < workers ? nodes[i] : -1);
    return pool;
}

void weft__pool_retain(struct weft__pool *pool)
{
    weft__fetch_add(&pool->references, 1, RELAXED);
}

void weft__pool_release(struct weft__pool *pool)
{
    /* Every release pairs with the last, which frees. */
    if (weft__fetch_sub(&pool->references, 1, ACQ_REL) != 1)
        return;
    for (unsigned i = 0; i < pool->heap_count; i++)
        weft__source_destroy(&pool->heaps[i].source);
    free(pool);
}

static void close_quarantines(struct weft__pool *pool)
{
    for (unsigned i = 0; i < WEFT__SIZE_CLASSES; i++) {
        for (struct weft__link *link = weft__quarantine_close(&pool->quarantines[i]), *next; link;
             link = next) {
            next = link->next;
            weft__heap_recycle(NULL, WEFT__CONTAINER(link, struct weft__block, link));
        }
    }
    weft__large_close_quarantine(pool);
}

void weft__pool_close(struct weft__pool *pool)
{
    if (weft__memory_is_checked)
        close_quarantines(pool);
    weft__store(&pool->closed, true, RELAXED);
    for (unsigned i = 0; i < pool->heap_count; i++) {
        weft__heap_attend(&pool->heaps[i]);
        weft__heap_leave(&pool->heaps[i]);
    }
    weft__pool_release(pool);
}

void *weft__pool_allocate(struct weft__pool *pool, size_t size, bool listed)
{
    struct weft__heap *shared = weft__pool_shared_heap(pool);

    if (size > WEFT__SMALL_MAX)
        return weft__large_allocate(shared, size);
    weft__heap_attend(shared);
    void *memory = weft__heap_allocate(shared, size, listed);
    weft__unlock(&shared->attendance);
    return memory;
}

void *weft__pool_map(struct weft__heap *heap, size_t size, size_t alignment)
{
    void *memory = weft__source_allocate(&heap->source, size, alignment);

    if (memory)
        weft__pool_retain(heap->pool);
    return memory;
}

void weft__pool_unmap(struct weft__heap *heap, void *memory, size_t size)
{
    weft__unpoison(memory, size);
    weft__source_release(&heap->source, memory, size);
    weft__pool_release(heap->pool);
}

void weft__pool_list(struct weft__pool *pool, struct weft__slab *slab)
{
    weft__lock(&pool->lock);
    weft__list_prepend(&pool->listed, &slab->listing);
    weft__unlock(&pool->lock);
}

bool weft__pool_unlist(struct weft__pool *pool, struct weft__slab *slab)
{
    weft__lock(&pool->lock);
    bool unwatched = pool->walkers == 0;
    if (unwatched)
        weft__list_remove(&slab->listing);
    else
        weft__list_append(&pool->doomed, &slab->vacancy);
    weft__unlock(&pool->lock);
    return unwatched;
}

void weft__pool_hold_listed(struct weft__pool *pool)
{
    weft__lock(&pool->lock);
    pool->walkers++;
    weft__unlock(&pool->lock);
}

void weft__pool_drop_listed(struct weft__pool *pool)
{
    weft__lock(&pool->lock);
    if (--pool->walkers == 0) {
        for (struct weft__list *link; (link = weft__list_take(&pool->doomed));) {
            struct weft__slab *slab = WEFT__CONTAINER(link, struct weft__slab, vacancy);

            weft__list_remove(&slab->listing);
            weft__pool_unmap(slab->heap, slab, WEFT__SLAB_SIZE);
        }
    }
    weft__unlock(&pool->lock);
}

bool weft__pool_lists(struct weft__pool *pool, const void *address)
{
    struct weft__slab *slab = weft__slab_of(address);
    bool found = false;

    weft__lock(&pool->lock);
    for (struct weft__list *link = pool->listed.next; !found && link != &pool->listed;
         link = link->next)
        found = link == &slab->listing;
    weft__unlock(&pool->lock);
    if (!found)
        return false;

    size_t offset = (size_t)((const char *)address - (const char *)(slab + 1));
    /* Pairs with the store in carve. */
    return offset % slab->block_size == 0 &&
           offset / slab->block_size < weft__load(&slab->carved, ACQUIRE);
}

void weft__pool_walk(struct weft__pool *pool, void (*visit)(struct weft__block *, void *context),
                     void *context)
{
    weft__pool_hold_listed(pool);
    /* New slabs go to the front, so only the first step needs the lock. */
    weft__lock(&pool->lock);
    struct weft__list *link = pool->listed.next;
    weft__unlock(&pool->lock);

    for (; link != &pool->listed; link = link->next) {
        struct weft__slab *slab = WEFT__CONTAINER(link, struct weft__slab, listing);
        /* Pairs with the store in carve. */
        uint32_t carved = weft__load(&slab->carved, ACQUIRE);

        for (uint32_t number = 0; number < carved; number++)
            visit(weft__slab_block(slab, number), context);
    }
    weft__pool_drop_listed(pool);
}
