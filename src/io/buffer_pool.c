/* Growing the buffer pool, and moving buffers between it, the workers and their users. */
#include "io/buffer_pool.h"

#include "base/misuse.h"
#include "io/backend.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CACHED_REGIONS = 16 /* a worker keeps this many regions' worth of each size */
};

static size_t buffer_size(unsigned size_class)
{
    return WEFT__SMALLEST_BUFFER << size_class;
}

static unsigned buffers_in_region(unsigned size_class)
{
    return (unsigned)(WEFT__REGION_SIZE / WEFT__SMALLEST_BUFFER) >> size_class;
}

static size_t mapping_size(unsigned size_class)
{
    return weft__round_up(WEFT__REGION_SIZE + sizeof(struct weft__buffer_region) +
                              buffers_in_region(size_class) * sizeof(struct weft__buffer),
                          WEFT__SMALLEST_BUFFER);
}

static void push(struct weft__buffer_stack *stack, struct weft__buffer *buffer)
{
    buffer->next = stack->top;
    stack->top = buffer;
    stack->count++;
}

static struct weft__buffer *pop(struct weft__buffer_stack *stack)
{
    struct weft__buffer *buffer = stack->top;

    stack->top = buffer->next;
    stack->count--;
    return buffer;
}

static struct weft__buffer_stack *shared_stack(struct weft__buffer_pool *pool,
                                               const struct weft__heap *heap, unsigned size_class)
{
    return &pool->shared[(heap->source.node + 1) % WEFT__BUFFER_NODES].free[size_class];
}

WEFT__COLD static void move_batch(struct weft__buffer_pool *pool, unsigned size_class,
                                  struct weft__buffer_stack *from, struct weft__buffer_stack *to)
{
    weft__lock(&pool->lock);
    for (unsigned left = buffers_in_region(size_class); left > 0 && from->top; left--)
        push(to, pop(from));
    weft__unlock(&pool->lock);
}

WEFT__COLD static void grow(struct weft__buffer_pool *pool, unsigned size_class,
                            struct weft__buffer_stack *into)
{
    struct weft__heap *heap = weft__here->heap;
    char *memory = weft__pool_map(heap, mapping_size(size_class), WEFT__SMALLEST_BUFFER);

    if (!memory)
        return;

    struct weft__buffer_region *region = (void *)(memory + WEFT__REGION_SIZE);
    *region = (struct weft__buffer_region){
        .memory = memory, .pool = pool, .heap = heap, .size_class = size_class, .slot = -1};
    for (unsigned i = buffers_in_region(size_class); i-- > 0;) {
        region->buffers[i] = (struct weft__buffer){.region = region};
        push(into, &region->buffers[i]);
    }
    weft__poison(memory, WEFT__REGION_SIZE);
    weft__lock(&pool->lock);
    region->next = pool->regions;
    pool->regions = region;
    weft__unlock(&pool->lock);
}

static char *bytes_of(const struct weft__buffer *buffer)
{
    const struct weft__buffer_region *region = buffer->region;

    return region->memory + (size_t)(buffer - region->buffers) * buffer_size(region->size_class);
}

weft_buffer *weft__buffer_take(size_t capacity)
{
    struct weft__io_driver *driver = weft__own_driver();
    struct weft__buffer_pool *pool = &driver->backend->buffers;
    unsigned size_class = 0;

    while (buffer_size(size_class) < capacity)
        size_class++;

    struct weft__buffer_stack *own = &driver->buffers.free[size_class];
    if (weft__unlikely(!own->top)) {
        move_batch(pool, size_class, shared_stack(pool, weft__here->heap, size_class), own);
        if (!own->top)
            grow(pool, size_class, own);
        if (!own->top)
            return NULL;
    }

    struct weft__buffer *buffer = pop(own);
    buffer->visible = (weft_buffer){bytes_of(buffer), 0, buffer_size(size_class)};
    weft__store(&buffer->holders, 1, RELAXED);
    weft__unpoison(buffer->visible.data, buffer->visible.capacity);
    return &buffer->visible;
}

static void put_back(struct weft__buffer *buffer)
{
    struct weft__buffer_pool *pool = buffer->region->pool;
    unsigned size_class = buffer->region->size_class;
    const struct weft__heap *origin = buffer->region->heap;
    struct weft__worker *worker = weft__own_worker(pool->registry);

    weft__poison(bytes_of(buffer), buffer_size(size_class));
    if (weft__unlikely(!worker || worker->context.heap->source.node != origin->source.node)) {
        weft__lock(&pool->lock);
        push(shared_stack(pool, origin, size_class), buffer);
        weft__unlock(&pool->lock);
        return;
    }

    struct weft__buffer_stack *own = &weft__io_driver_of(worker->driver)->buffers.free[size_class];
    if (weft__unlikely(own->count >= CACHED_REGIONS * buffers_in_region(size_class)))
        move_batch(pool, size_class, own, shared_stack(pool, origin, size_class));
    push(own, buffer);
}

void weft__buffer_hold(struct weft__buffer *buffer)
{
    weft__fetch_add(&buffer->holders, 1, RELAXED);
}

void weft__buffer_drop(struct weft__buffer *buffer)
{
    /* Pairs with the other holders' drops. */
    uint32_t holders = weft__fetch_sub(&buffer->holders, 1, ACQ_REL);

    if (weft__unlikely(holders == 0))
        weft__misuse("weft_buffer_release", "the buffer is already free; release each buffer once");
    if (holders == 1)
        put_back(buffer);
}

int weft_buffer_acquire(weft_buffer **buffer, size_t capacity)
{
    *buffer = NULL;
    if (capacity > WEFT_BUFFER_MAX)
        return -EINVAL;
    if (!weft__worker_context())
        return -EPERM;
    return (*buffer = weft__buffer_take(capacity)) ? 0 : -ENOMEM;
}

void weft_buffer_release(weft_buffer **buffer)
{
    if (*buffer)
        weft__buffer_drop(weft__buffer_of(*buffer));
    *buffer = NULL;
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
