/* Registering the buffer pool's regions with one ring. Its owner pulls them, so nobody interrupts
 * it. After a refusal the ring uses the later regions unregistered. */
#include "io/uring/ring.h"

WEFT__COLD static int register_region(struct weft__uring *ring,
                                      const struct weft__buffer_region *region)
{
    struct iovec memory = {region->memory, WEFT__REGION_SIZE};
    __u64 no_tag = 0;
    int status = 0;

    weft__count_system_call(&ring->base);
    if (ring->registered == 0)
        status = io_uring_register_buffers_sparse(&ring->queues, WEFT__MOST_PUBLISHED_REGIONS);
    return status < 0 ? status
                      : io_uring_register_buffers_update_tag(&ring->queues, ring->registered,
                                                             &memory, &no_tag, 1);
}

void weft__uring_pull_regions(struct weft__uring *ring)
{
    const struct weft__buffer_pool *pool = &ring->base.backend->buffers;

    /* Pairs with the release in weft__buffer_publish. */
    while (weft__unlikely(ring->registered < weft__load(&pool->published_count, ACQUIRE)) &&
           !ring->is_registration_refused) {
        if (register_region(ring, pool->published[ring->registered]) < 0)
            ring->is_registration_refused = true;
        else
            ring->registered++;
    }
}

int weft__uring_buffer_index(const struct weft__uring *ring, weft_buffer *buffer)
{
    int slot = weft__buffer_publish(buffer);

    return slot < (int)ring->registered ? slot : -1;
}
