/* The buffer pool's memory: mapping slabs, and giving them back. */
#include "base/pages.h"
#include "executor/registry.h"
#include "io/core/buffer_pool.h"

static size_t mapping_size(unsigned size_class)
{
    return weft__round_up(WEFT__BUFFER_SLAB_SIZE + sizeof(struct weft__buffer_slab) +
                              weft__buffers_in_slab(size_class) * sizeof(struct weft__buffer),
                          WEFT__SMALLEST_BUFFER);
}

struct weft__buffer_slab *weft__buffer_slab_add(struct weft__buffer_pool *pool,
                                                struct weft__heap *heap, unsigned size_class)
{
    char *memory = weft__pool_map(heap, mapping_size(size_class), WEFT__SMALLEST_BUFFER);

    if (!memory)
        return NULL;

    struct weft__buffer_slab *slab = (void *)(memory + WEFT__BUFFER_SLAB_SIZE);
    *slab = (struct weft__buffer_slab){
        .memory = memory, .pool = pool, .heap = heap, .size_class = size_class};
    for (unsigned i = 0; i < weft__buffers_in_slab(size_class); i++)
        slab->buffers[i] = (struct weft__buffer){
            .slab = slab, .size_class = (uint16_t)size_class, .page = (uint16_t)(i << size_class)};
    weft__poison(memory, WEFT__BUFFER_SLAB_SIZE);

    struct weft__buffer_depot *depot = weft__buffer_depot_of(pool, heap, size_class);

    weft__lock(&depot->lock);
    slab->next = depot->slabs;
    depot->slabs = slab;
    weft__unlock(&depot->lock);
    return slab;
}

void weft__buffer_pool_init(struct weft__buffer_pool *pool, struct weft__registry *registry)
{
    pool->registry = registry;
    pool->memory = registry->shared.pool;
    weft__pool_retain(pool->memory);
}

static void unmap_slabs(const struct weft__buffer_depot *depot)
{
    for (struct weft__buffer_slab *slab = depot->slabs, *next; slab; slab = next) {
        next = slab->next;
        /* The kernel may still be reading these pages for a zero-copy send. Discarding them gives
         * the next user of this memory fresh pages, so that it cannot change what is sent. */
        weft__pages_discard(slab->memory, WEFT__BUFFER_SLAB_SIZE);
        weft__pool_unmap(slab->heap, slab->memory, mapping_size(slab->size_class));
    }
}

void weft__buffer_pool_destroy(struct weft__buffer_pool *pool)
{
    for (unsigned node = 0; node < WEFT__BUFFER_NODES; node++)
        for (unsigned size_class = 0; size_class < WEFT__BUFFER_CLASSES; size_class++)
            unmap_slabs(&pool->depots[node][size_class]);
    weft__pool_release(pool->memory);
}
