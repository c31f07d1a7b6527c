/* Counting from inside a runtime, and from /proc. */
#include "stress/census.h"

#include "io/drivers/uring/ring.h"
#include "runtime/runtime.h"
#include "support/harness.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static long count_holds_in(struct weft__buffer_depot *depot)
{
    long count = 0;

    weft__lock(&depot->lock);
    for (struct weft__buffer_slab *slab = depot->slabs; slab; slab = slab->next) {
        for (unsigned i = 0; i < weft__buffers_in_slab(slab->size_class); i++)
            count += weft__load(&slab->buffers[i].references, RELAXED);
    }
    weft__unlock(&depot->lock);
    return count;
}

static long count_holds(struct weft__buffer_pool *pool)
{
    long count = 0;

    for (unsigned node = 0; node < WEFT__BUFFER_NODES; node++) {
        for (unsigned size_class = 0; size_class < WEFT__BUFFER_CLASSES; size_class++)
            count += count_holds_in(&pool->depots[node][size_class]);
    }
    return count;
}

/* If a ring's worker has stopped, it may hold the buffer of a zero-copy send, whose notice came
 * late and waits for the worker to start again. */
static long count_holds_of_ring(struct weft__worker *worker)
{
    /* Pairs with weft__service_enter, so that the driver is seen. */
    if (weft__load(&worker->service, ACQUIRE) == 0)
        return 0;

    struct weft__reactor *reactor =
        WEFT__CONTAINER(worker->driver, struct weft__reactor, base.driver);
    struct io_uring_cqe *cqe;
    unsigned head;
    long count = 0;

    if (!reactor->ring)
        return 0;
    weft__lock(&reactor->lock);
    io_uring_for_each_cqe(&weft__uring_of(reactor)->queues, head, cqe) count +=
        (cqe->flags & IORING_CQE_F_NOTIF) != 0;
    weft__unlock(&reactor->lock);
    return count;
}

long count_lent_buffers(weft_runtime *runtime)
{
    long count = count_holds(&runtime->backend->buffers);

    for (unsigned i = 0; i < runtime->registry.slot_count; i++)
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

static long read_malloc_kib(void)
{
#ifdef __GLIBC__
    malloc_trim(0);

    struct mallinfo2 totals = mallinfo2();
    return (long)((totals.uordblks + totals.hblkhd) / 1024);
#else
    return 0; /* musl does not tell, so only resident memory shows a leak */
#endif
}

struct usage measure_usage(void)
{
    long allocated = read_malloc_kib(); /* first, since it gives free pages back */

    return (struct usage){read_anonymous_kib(), allocated, count_descriptors()};
}
