/* The buffer pool's memory: mapping regions, and giving them back. */
#include "base/pages.h"
#include "executor/registry.h"
#include "io/core/buffer_pool.h"

static size_t mapping_size(unsigned size_class)
{
    return weft__round_up(WEFT__REGION_SIZE + sizeof(struct weft__buffer_region) +
                              weft__buffers_in_region(size_class) * sizeof(struct weft__buffer),
                          WEFT__SMALLEST_BUFFER);
}

struct weft__buffer_region *weft__buffer_region_add(struct weft__buffer_pool *pool,
                                                    struct weft__heap *heap, unsigned size_class)
{
    char *memory = weft__pool_map(heap, mapping_size(size_class), WEFT__SMALLEST_BUFFER);

    if (!memory)
        return NULL;

    struct weft__buffer_region *region = (void *)(memory + WEFT__REGION_SIZE);
    *region = (struct weft__buffer_region){
        .memory = memory, .pool = pool, .heap = heap, .size_class = size_class};
    for (unsigned i = 0; i < weft__buffers_in_region(size_class); i++)
        region->buffers[i] = (struct weft__buffer){.region = region,
                                                   .size_class = (uint16_t)size_class,
                                                   .page = (uint16_t)(i << size_class)};
    weft__poison(memory, WEFT__REGION_SIZE);

    struct weft__buffer_depot *depot = weft__buffer_depot_of(pool, heap, size_class);

    weft__lock(&depot->lock);
    region->next = depot->regions;
    depot->regions = region;
    weft__unlock(&depot->lock);
    return region;
}

void weft__buffer_pool_init(struct weft__buffer_pool *pool, struct weft__registry *registry)
{
    pool->registry = registry;
    pool->memory = registry->shared.pool;
    weft__pool_retain(pool->memory);
}

static void unmap_regions(const struct weft__buffer_depot *depot)
{
    for (struct weft__buffer_region *region = depot->regions, *next; region; region = next) {
        next = region->next;
        /* A zero-copy send may still be reading these pages, so their next user gets others. */
        weft__pages_discard(region->memory, WEFT__REGION_SIZE);
        weft__pool_unmap(region->heap, region->memory, mapping_size(region->size_class));
    }
}

void weft__buffer_pool_destroy(struct weft__buffer_pool *pool)
{
    for (unsigned node = 0; node < WEFT__BUFFER_NODES; node++)
        for (unsigned size_class = 0; size_class < WEFT__BUFFER_CLASSES; size_class++)
            unmap_regions(&pool->depots[node][size_class]);
    weft__pool_release(pool->memory);
}
