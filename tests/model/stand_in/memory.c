/* Stands in for the heaps and the pool. Each block is a slab of its own from the checker's malloc,
 * so a use after free or a leak fails the model. Walks over the pool find nothing. */
#include "base/memory/pool.h"
#include "base/stripes.h"

#include <stdlib.h>

/* No caller owns it, so every free is foreign. */
static struct weft__heap nobody;

/* The real one takes an atomic step in the first execution only, and executions must repeat. */
unsigned weft__next_stripe(void)
{
    return 0;
}

void *weft__heap_allocate_slowly(struct weft__heap *heap, size_t bin)
{
    uint32_t size = (uint32_t)weft__class_size(bin % WEFT__SIZE_CLASSES);
    struct weft__slab *slab = aligned_alloc(WEFT__SLAB_SIZE, sizeof *slab + size);
    struct weft__block *block = (struct weft__block *)(void *)(slab + 1);

    (void)heap;
    *block = (struct weft__block){0};
    *slab = (struct weft__slab){.heap = &nobody, .quick_owner = &nobody, .block_size = size};
    return block;
}

void weft__heap_free_slowly(struct weft__heap *own, struct weft__block *block)
{
    (void)own;
    free(weft__slab_of(block));
}

void *weft__large_allocate(struct weft__heap *heap, size_t size)
{
    (void)heap;
    return aligned_alloc(WEFT__CACHE_LINE, size);
}

void weft__large_recycle(struct weft__heap *own, void *memory)
{
    (void)own;
    free(memory);
}

void weft__large_free(void *memory)
{
    free(memory);
}

void *weft__pool_allocate(struct weft__pool *pool, size_t size, bool listed)
{
    (void)pool, (void)listed;
    return weft__allocate(&nobody, size);
}

struct weft__pool *weft__pool_create(unsigned workers, const int *nodes, const weft_allocator *user)
{
    (void)nodes, (void)user;
    struct weft__pool *pool =
        aligned_alloc(WEFT__CACHE_LINE, sizeof *pool + workers * sizeof pool->heaps[0]);

    *pool = (struct weft__pool){0};
    weft__list_init(&pool->listed);
    weft__list_init(&pool->deferred);
    for (unsigned i = 0; i < workers; i++)
        pool->heaps[i] = nobody;
    return pool;
}

void weft__pool_close(struct weft__pool *pool)
{
    free(pool);
}

void weft__heap_lock(struct weft__heap *heap)
{
    (void)heap;
}

void weft__heap_unlock(struct weft__heap *heap)
{
    (void)heap;
}

int64_t weft__heap_park(struct weft__heap *heap, int64_t now, int64_t deadline)
{
    (void)heap, (void)now;
    return deadline;
}

void weft__heap_unpark(struct weft__heap *heap)
{
    (void)heap;
}

void weft__heap_tidy(struct weft__heap *heap, bool thorough)
{
    (void)heap, (void)thorough;
}
