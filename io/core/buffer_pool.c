/* Moving buffers between the pool, the workers' caches and their users. */
#include "io/core/buffer_pool.h"

#include "base/misuse.h"
#include "io/core/driver.h"

enum {
    CACHED_SLABS = 16 /* a worker keeps this many slabs' worth of each size */
};

static size_t buffer_size(unsigned size_class)
{
    return WEFT__SMALLEST_BUFFER << size_class;
}

static char *bytes_of(const struct weft__buffer *buffer)
{
    return buffer->slab->memory + buffer->page * WEFT__SMALLEST_BUFFER;
}

static struct weft__buffer *buffer_at(struct weft__link *link)
{
    return WEFT__CONTAINER(link, struct weft__buffer, link);
}

static void push(struct weft__buffer_stack *stack, struct weft__link *link)
{
    link->next = stack->top;
    stack->top = link;
    stack->count++;
}

static struct weft__link *pop(struct weft__buffer_stack *stack)
{
    struct weft__link *link = stack->top;

    stack->top = link->next;
    stack->count--;
    return link;
}

static void move(struct weft__buffer_stack *from, struct weft__buffer_stack *to, unsigned most)
{
    for (; most > 0 && from->top; most--)
        push(to, pop(from));
}

static void collect(struct weft__inbox *returned, struct weft__buffer_stack *into)
{
    for (struct weft__link *link = weft__inbox_take(returned), *next; link; link = next) {
        next = link->next;
        push(into, link);
    }
}

static bool is_full(const struct weft__buffer_stack *own, unsigned size_class)
{
    return own->count << size_class >= CACHED_SLABS * weft__buffers_in_slab(0);
}

WEFT__COLD static void spill_to_depot(struct weft__buffer_pool *pool, unsigned size_class,
                                      struct weft__buffer_stack *own)
{
    struct weft__buffer_depot *depot = weft__buffer_depot_of(pool, weft__here->heap, size_class);

    weft__lock(&depot->lock);
    while (is_full(own, size_class))
        move(own, &depot->used, weft__buffers_in_slab(size_class));
    weft__unlock(&depot->lock);
}

/* With the depot's lock held. Empties every cache's inbox into the depot, because a worker that is
 * idle or has retired never empties its own. */
static void reclaim_returned(struct weft__buffer_depot *depot, unsigned size_class)
{
    for (struct weft__buffer_cache *cache = depot->caches; cache; cache = cache->next[size_class])
        collect(&cache->returned[size_class], &depot->used);
}

/* The worker takes a buffer that was never used only as a last resort, and then only one, so that
 * the kernel faults new pages in only when demand reaches a new peak. */
static void draw_from_depot(struct weft__buffer_pool *pool, struct weft__buffer_cache *cache,
                            unsigned size_class)
{
    struct weft__buffer_depot *depot = weft__buffer_depot_of(pool, weft__here->heap, size_class);

    weft__lock(&depot->lock);
    if (!cache->is_known_to_depot[size_class]) {
        cache->is_known_to_depot[size_class] = true;
        cache->next[size_class] = depot->caches;
        depot->caches = cache;
    }
    if (!depot->used.top && !depot->untouched.top)
        reclaim_returned(depot, size_class);
    if (depot->used.top)
        move(&depot->used, &cache->free[size_class], weft__buffers_in_slab(size_class));
    else
        move(&depot->untouched, &cache->free[size_class], 1);
    weft__unlock(&depot->lock);
}

static void grow(struct weft__buffer_pool *pool, unsigned size_class,
                 struct weft__buffer_stack *own)
{
    struct weft__buffer_slab *slab = weft__buffer_slab_add(pool, weft__here->heap, size_class);

    if (!slab)
        return;

    struct weft__buffer_depot *depot = weft__buffer_depot_of(pool, slab->heap, size_class);

    push(own, &slab->buffers[0].link);
    weft__lock(&depot->lock);
    for (unsigned i = weft__buffers_in_slab(size_class); --i > 0;)
        push(&depot->untouched, &slab->buffers[i].link);
    weft__unlock(&depot->lock);
}

WEFT__OUT_OF_LINE static bool refill(struct weft__io_driver *driver, unsigned size_class)
{
    struct weft__buffer_pool *pool = &driver->backend->buffers;
    struct weft__buffer_stack *own = &driver->buffers.free[size_class];

    collect(&driver->buffers.returned[size_class], own);
    if (is_full(own, size_class))
        spill_to_depot(pool, size_class, own);
    if (!own->top)
        draw_from_depot(pool, &driver->buffers, size_class);
    if (!own->top)
        grow(pool, size_class, own);
    return own->top;
}

WEFT__INLINE weft_buffer *take_from(struct weft__buffer_cache *cache, unsigned size_class)
{
    struct weft__buffer *buffer = buffer_at(pop(&cache->free[size_class]));

    buffer->visible = (weft_buffer){bytes_of(buffer), 0, buffer_size(size_class)};
    buffer->origin = cache;
    weft__store(&buffer->references, 1, RELAXED);
    return &buffer->visible;
}

WEFT__OUT_OF_LINE static weft_buffer *take(struct weft__io_driver *driver, unsigned size_class)
{
    if (!driver->buffers.free[size_class].top && !refill(driver, size_class))
        return NULL;

    weft_buffer *buffer = take_from(&driver->buffers, size_class);
    weft__unpoison(buffer->data, buffer->capacity);
    return buffer;
}

weft_buffer *weft__buffer_take_for_receive(struct weft__io_driver *own)
{
    if (weft__unlikely(!own->buffers.free[WEFT__RECEIVE_CLASS].top || weft__memory_is_checked))
        return take(own, WEFT__RECEIVE_CLASS);
    return take_from(&own->buffers, WEFT__RECEIVE_CLASS);
}

/* For a thread that is not one of the pool's workers. It must not touch the cache that the buffer
 * came from, because the runtime may have freed that along with its driver. */
WEFT__OUT_OF_LINE static void put_in_depot(struct weft__buffer *buffer)
{
    const struct weft__buffer_slab *slab = buffer->slab;
    struct weft__buffer_depot *depot =
        weft__buffer_depot_of(slab->pool, slab->heap, slab->size_class);

    weft__lock(&depot->lock);
    push(&depot->used, &buffer->link);
    weft__unlock(&depot->lock);
}

static void put_back(struct weft__buffer *buffer)
{
    struct weft__buffer_pool *pool = buffer->slab->pool;
    unsigned size_class = buffer->slab->size_class;
    struct weft__buffer_cache *origin = buffer->origin;
    struct weft__worker *worker = weft__own_worker(pool->registry);

    if (weft__unlikely(!worker)) {
        put_in_depot(buffer);
    } else if (weft__unlikely(origin != &weft__io_driver_of(worker->driver)->buffers)) {
        weft__inbox_push(&origin->returned[size_class], &buffer->link);
    } else {
        if (weft__unlikely(is_full(&origin->free[size_class], size_class)))
            spill_to_depot(pool, size_class, &origin->free[size_class]);
        push(&origin->free[size_class], &buffer->link);
    }
}

WEFT__COLD static void put_back_checked(struct weft__buffer *buffer)
{
    const struct weft__buffer_slab *slab = buffer->slab;
    size_t size = buffer_size(slab->size_class);

    weft__poison(bytes_of(buffer), size);

    struct weft__link *leaving =
        weft__quarantine_swap(&slab->pool->quarantines[slab->size_class], &buffer->link, size);
    if (leaving)
        put_back(buffer_at(leaving));
}

void weft__buffer_add_reference(struct weft__buffer *buffer)
{
    weft__fetch_add(&buffer->references, 1, RELAXED);
}

WEFT__OUT_OF_LINE void weft__buffer_drop_reference(struct weft__buffer *buffer)
{
    /* The acquires here pair with the release by which each other thread dropped its reference.
     * Only a thread with a reference can add one, so a count of 1 cannot change. */
    uint32_t references = weft__load(&buffer->references, ACQUIRE);

    if (weft__likely(references == 1))
        weft__store(&buffer->references, 0, RELAXED);
    else
        references = weft__fetch_sub(&buffer->references, 1, ACQ_REL);
    if (weft__unlikely(references == 0))
        weft__misuse("weft_buffer_release", "the buffer is already free; release each buffer once");
    if (references > 1)
        return;
    if (weft__unlikely(weft__memory_is_checked))
        put_back_checked(buffer);
    else
        put_back(buffer);
}

int weft_buffer_acquire(weft_buffer **buffer, size_t capacity)
{
    *buffer = NULL;
    if (capacity > WEFT_BUFFER_MAX)
        return -EINVAL;
    if (!weft__worker_context())
        return -EPERM;

    unsigned size_class = 0;
    while (buffer_size(size_class) < capacity)
        size_class++;
    return (*buffer = take(weft__own_driver(), size_class)) ? 0 : -ENOMEM;
}

/* Says whether the caller may put the buffer straight into its own cache: it has the only
 * reference, the buffer came from that cache, and the cache has room. */
WEFT__INLINE bool can_keep(const struct weft__buffer *buffer)
{
    struct weft__context *here = weft__worker_context();

    /* Pairs with the release in weft__buffer_drop_reference. */
    return here && buffer->origin == &weft__io_driver_of(weft__worker_of(here)->driver)->buffers &&
           weft__load(&buffer->references, ACQUIRE) == 1 && !weft__memory_is_checked &&
           !is_full(&buffer->origin->free[buffer->size_class], buffer->size_class);
}

void weft_buffer_release(weft_buffer **visible)
{
    if (!*visible)
        return;

    struct weft__buffer *buffer = weft__buffer_of(*visible);
    *visible = NULL;
    if (weft__likely(can_keep(buffer))) {
        weft__store(&buffer->references, 0, RELAXED);
        push(&buffer->origin->free[buffer->size_class], &buffer->link);
    } else {
        weft__buffer_drop_reference(buffer);
    }
}
