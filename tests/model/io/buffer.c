/* A buffer's references: the program's, and the kernel's for each zero-copy send. */
#include "base/memory/heap.h"
#include "checker/model.h"
#include "io/core/buffer_pool.h"
#include "io/core/driver.h"

#include <criterion/criterion.h>
#include <string.h>

static struct weft__buffer_pool pool;
static struct weft__heap heap = {.source.node = -1};
static struct weft__buffer_slab slab = {.pool = &pool, .heap = &heap};
static struct weft__buffer buffer;
static int contents;

static struct weft__buffer_stack *depot(void)
{
    return &pool.depots[0][0].used;
}

static void send_and_let_go(void *unused)
{
    (void)unused;
    weft__note_read(&contents);
    weft__buffer_drop_reference(&buffer);
}

static void reuse_if_free(void)
{
    weft__lock(&pool.depots[0][0].lock);
    if (depot()->top)
        weft__note_write(&contents);
    weft__unlock(&pool.depots[0][0].lock);
}

static void goes_back_once_and_after_every_use(void)
{
    memset(&pool, 0, sizeof pool);
    buffer = (struct weft__buffer){.slab = &slab, .references = 1};
    for (unsigned sends = 1 + model_choose(2); sends > 0; sends--) {
        weft__buffer_add_reference(&buffer);
        model_spawn(send_and_let_go, NULL);
    }
    weft__buffer_drop_reference(&buffer);
    reuse_if_free();
    model_join_all();
    MODEL_ASSERT(depot()->count == 1 && weft__load(&buffer.references, RELAXED) == 0);
}

/* The worker that took a buffer frees it with no read-modify-write, if it has the only
 * reference. */
static void taker_keeps_it_only_after_every_use(void)
{
    static struct weft__registry registry;
    static struct weft__io_driver driver;
    static struct weft__worker worker = {.context = {.heap = &heap, .shared = &registry.shared},
                                         .driver = &driver.driver};
    weft_buffer *visible = &buffer.visible;

    memset(&pool, 0, sizeof pool);
    pool.registry = &registry;
    driver.buffers = (struct weft__buffer_cache){0};
    buffer = (struct weft__buffer){.slab = &slab, .origin = &driver.buffers, .references = 2};
    model_thread_local(&weft__here);
    model_spawn(send_and_let_go, NULL);
    weft__here = &worker.context;
    weft_buffer_release(&visible);
    weft__here = NULL;
    if (driver.buffers.free[0].top)
        weft__note_write(&contents);
    model_join_all();
    MODEL_ASSERT(depot()->count + driver.buffers.free[0].count == 1);
}

static const struct model models[] = {
    MODEL(goes_back_once_and_after_every_use),
    MODEL(taker_keeps_it_only_after_every_use),
    {0},
};

Test(buffer, is_free_only_when_its_last_holder_lets_go)
{
    cr_assert(model_verify(&(struct model_mutation){"io/core/buffer", models, NULL}));
}
