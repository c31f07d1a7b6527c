/* Threads that are not workers keep apart. */
#include "base/stripes.h"

#include "bare_pool.h"
#include "base/thread.h"

enum {
    THREADS = 4
};

static struct weft__pool *pool;

static void *allocate(void *block)
{
    *(void **)block = weft__pool_allocate(pool, 64, false);
    return NULL;
}

Test(stripes, threads_allocate_from_different_shared_heaps)
{
    void *blocks[THREADS];

    pool = create_pool(THREADS);
    for (unsigned i = 0; i < THREADS; i++) {
        weft__thread thread;

        cr_assert_eq(weft__thread_start(&thread, allocate, &blocks[i]), 0);
        weft__thread_join(thread);
        cr_assert(weft__slab_of(blocks[i])->heap->is_shared);
        for (unsigned earlier = 0; earlier < i; earlier++)
            cr_assert(weft__slab_of(blocks[i])->heap != weft__slab_of(blocks[earlier])->heap);
    }
    weft__pool_close(pool);
    for (unsigned i = 0; i < THREADS; i++)
        weft__heap_free(NULL, blocks[i]);
}

static struct weft__striped_count count;
static WEFT__ATOMIC(uint64_t) accepted;

static void *add_until_closed(void *unused)
{
    uint64_t added = 0;

    while (weft__striped_add_if_open(&count))
        added++;
    weft__fetch_add(&accepted, added, RELAXED);
    return unused;
}

Test(stripes, a_sum_after_closing_is_final)
{
    weft__thread threads[THREADS];

    for (unsigned i = 0; i < THREADS; i++)
        cr_assert_eq(weft__thread_start(&threads[i], add_until_closed, NULL), 0);
    while (weft__striped_sum(&count) == 0)
        weft__thread_yield();
    weft__striped_close(&count);

    uint64_t sum = weft__striped_sum(&count);

    for (unsigned i = 0; i < THREADS; i++)
        weft__thread_join(threads[i]);
    cr_assert_eq(accepted, sum);
    weft__striped_add(&count);
    cr_assert_eq(weft__striped_sum(&count), sum + 1);
}
