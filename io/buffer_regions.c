/* The buffer pool's memory: mapping regions, offering them to the rings, and giving them back. */
#include "io/backend.h"
#include "io/buffer_pool.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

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
        .memory = memory, .pool = pool, .heap = heap, .size_class = size_class, .slot = -1};
    for (unsigned i = 0; i < weft__buffers_in_region(size_class); i++)
        region->buffers[i] = (struct weft__buffer){.region = region};
    weft__poison(memory, WEFT__REGION_SIZE);
    weft__lock(&pool->lock);
    region->next = pool->regions;
    pool->regions = region;
    weft__unlock(&pool->lock);
    return region;
}

int weft__buffer_publish(weft_buffer *buffer)
{
    struct weft__buffer_region *region = weft__buffer_of(buffer)->region;
    struct weft__buffer_pool *pool = region->pool;

    if (weft__load(&region->slot, RELAXED) < 0 &&
        weft__load(&pool->published_count, RELAXED) < pool->publication_limit) {
        weft__lock(&pool->lock);

        uint32_t slot = weft__load(&pool->published_count, RELAXED);
        if (weft__load(&region->slot, RELAXED) < 0 && slot < pool->publication_limit) {
            pool->published[slot] = region;
            weft__store(&region->slot, (int)slot, RELAXED);
            /* Pairs with the acquire of each ring that registers it. */
            weft__store(&pool->published_count, slot + 1, RELEASE);
        }
        weft__unlock(&pool->lock);
    }
    return weft__load(&region->slot, RELAXED);
}

/* Each ring is charged for each region, against a limit that all of a user's processes share and
 * that new rings need too. So half of it is left alone. It does not bind root. */
static unsigned affordable_regions(unsigned rings)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) < 0 || geteuid() == 0)
        return WEFT__MOST_PUBLISHED_REGIONS;

    rlim_t regions = limit.rlim_cur / 2 / rings / WEFT__REGION_SIZE;
    return regions < WEFT__MOST_PUBLISHED_REGIONS ? (unsigned)regions
                                                  : WEFT__MOST_PUBLISHED_REGIONS;
}

void weft__buffer_pool_init(struct weft__buffer_pool *pool, struct weft__registry *registry)
{
    pool->registry = registry;
    pool->memory = registry->host.pool;
    pool->publication_limit = affordable_regions(registry->options.workers);
    weft__pool_retain(pool->memory);
}

void weft__buffer_pool_destroy(struct weft__buffer_pool *pool)
{
    for (struct weft__buffer_region *region = pool->regions, *next; region; region = next) {
        next = region->next;
        /* A zero-copy send may still be reading these pages, so their next user gets others. */
        madvise(region->memory, WEFT__REGION_SIZE, MADV_DONTNEED);
        weft__pool_unmap(region->heap, region->memory, mapping_size(region->size_class));
    }
    weft__pool_release(pool->memory);
}
