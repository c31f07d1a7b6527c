/* Counting from inside a runtime, and from /proc. */
#include "stress/census.h"

#include "io/uring/ring.h"
#include "runtime/runtime.h"
#include "support/harness.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static long count_holds(struct weft__buffer_pool *pool)
{
    long count = 0;

    weft__lock(&pool->lock);
    for (struct weft__buffer_region *region = pool->regions; region; region = region->next) {
        for (unsigned i = 0; i < weft__buffers_in_region(region->size_class); i++)
            count += weft__load(&region->buffers[i].holders, RELAXED);
    }
    weft__unlock(&pool->lock);
    return count;
}

/* A ring holds what it offers for receives. If its worker has stopped, it may also hold the buffer
 * of a zero-copy send, whose notice came late and waits for the worker to start again. */
static long count_holds_of_ring(struct weft__worker *worker)
{
    /* Pairs with weft__service_enter, so that the driver is seen. */
    if (weft__load(&worker->service, ACQUIRE) == 0)
        return 0;

    struct weft__uring *ring =
        WEFT__CONTAINER(weft__io_driver_of(worker->driver), struct weft__uring, base);
    struct io_uring_cqe *cqe;
    unsigned head;

    weft__lock(&ring->lock);
    long count = ring->receive_buffers.stock;
    io_uring_for_each_cqe(&ring->queues, head, cqe) count += (cqe->flags & IORING_CQE_F_NOTIF) != 0;
    weft__unlock(&ring->lock);
    return count;
}

long count_lent_buffers(weft_runtime *runtime)
{
    long count = count_holds(&runtime->backend->buffers);

    for (unsigned i = 0; runtime->backend->has_rings && i < runtime->registry.slot_count; i++)
        count -= count_holds_of_ring(runtime->registry.workers[i]);
    return count;
}

static long read_anonymous_kib(void)
{
    static const char key[] = "RssAnon:";
    FILE *file = fopen("/proc/self/status", "re");
    char line[256];

    CHECK(file);
    do
        CHECK(fgets(line, sizeof line, file));
    while (strncmp(line, key, strlen(key)) != 0);
    CHECK_EQ(fclose(file), 0);
    return strtol(line + strlen(key), NULL, 10);
}

struct usage measure_usage(void)
{
    malloc_trim(0);

    struct mallinfo2 totals = mallinfo2();
    return (struct usage){read_anonymous_kib(), (long)((totals.uordblks + totals.hblkhd) / 1024),
                          count_descriptors()};
}
