/* The real heaps and pool: blocks that go home from other threads, and walks over live tasks. */
#include "base/stripes.h"
#include "checker/model.h"
#include "task/create.h"

#include <criterion/criterion.h>
#include <stdlib.h>

/* Blocks this large are carved one at a time, which keeps executions short. */
#define BLOCK_SIZE 8192
#define LARGE_SIZE (WEFT__SMALL_MAX + 1)

static struct weft__pool *pool;
static int argument;

/* The real one takes an atomic step in the first execution only, and executions must repeat. */
unsigned weft__next_stripe(void)
{
    return 0;
}

static void *allocate(void *context, size_t size, size_t alignment)
{
    (void)context;
    return aligned_alloc(alignment, size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)context, (void)size;
    free(memory);
}

static void create_pool(unsigned workers)
{
    pool = weft__pool_create(workers, (int[]){-1, -1}, &(weft_allocator){allocate, release, NULL});
    for (unsigned i = 0; i < pool->heap_count; i++)
        model_ignore(&pool->heaps[i].source, sizeof pool->heaps[i].source);
}

static void *lock_and_allocate(void)
{
    weft__heap_lock(&pool->heaps[0]);
    return weft__heap_allocate(&pool->heaps[0], BLOCK_SIZE, false);
}

static void free_from_outside(void *block)
{
    weft__heap_free(NULL, block);
}

static void free_from_a_worker(void *block)
{
    weft__heap_lock(&pool->heaps[1]);
    weft__heap_free(&pool->heaps[1], block);
    weft__heap_unlock(&pool->heaps[1]);
}

static void no_block_is_left_in_a_heap_whose_worker_parks(void)
{
    create_pool(2);

    void *block = lock_and_allocate();

    model_spawn(model_choose(2) ? free_from_a_worker : free_from_outside, block);
    weft__heap_unlock(&pool->heaps[0]);
    model_join_all();
    MODEL_ASSERT(pool->heaps[0].free[weft__bin_of(BLOCK_SIZE, false)] == block);
    model_set_exploring(false);
    weft__pool_close(pool);
}

static void free_large(void *block)
{
    weft__free(NULL, block, LARGE_SIZE);
}

static void no_large_block_is_left_in_a_heap_whose_worker_parks(void)
{
    create_pool(1);
    weft__heap_lock(&pool->heaps[0]);
    model_spawn(free_large, weft__allocate(&pool->heaps[0], LARGE_SIZE));
    weft__heap_park(&pool->heaps[0], 0, WEFT__NEVER);
    model_join_all();
    MODEL_ASSERT(pool->heaps[0].reserve.bytes > 0);
    model_set_exploring(false);
    weft__pool_close(pool);
}

static void pool_goes_with_its_last_large_block(void)
{
    create_pool(1);
    model_spawn(free_large, model_choose(2) ? weft__pool_allocate(pool, LARGE_SIZE, false)
                                            : weft__large_allocate(&pool->heaps[0], LARGE_SIZE));
    weft__pool_close(pool);
}

static void pool_goes_with_its_last_block(void)
{
    create_pool(1);

    void *first = lock_and_allocate();
    void *second = model_choose(2) ? weft__pool_allocate(pool, BLOCK_SIZE, false)
                                   : weft__heap_allocate(&pool->heaps[0], BLOCK_SIZE, false);

    weft__heap_unlock(&pool->heaps[0]);
    model_spawn(free_from_outside, first);
    model_spawn(free_from_outside, second);
    weft__pool_close(pool);
}

WEFT_ASYNC(void, idle, (), (char ballast[BLOCK_SIZE];))
{
    WEFT_BEGIN;
    WEFT_RETURN();
}

static void create_and_release(struct weft__shared *shared)
{
    __auto_type call = idle();
    struct weft__task_plan plan = {.call = &call.weft__head};
    struct weft__task *task;

    MODEL_ASSERT(weft__task_create(shared, &plan, &task) == 0);
    weft__task_release(task);
}

static void read_argument(struct weft__task *task, void *unused)
{
    (void)task, (void)unused;
    weft__note_read(&argument);
}

static void walk(void *shared)
{
    weft__task_walk(shared, read_argument, NULL);
}

static void walk_sees_only_whole_tasks_in_new_and_reused_blocks(void)
{
    static struct weft__shared shared;

    create_pool(0);
    shared = (struct weft__shared){.pool = pool, .has_virtual_time = true};
    model_ignore(&shared, sizeof shared);
    if (model_choose(2))
        create_and_release(&shared);
    model_spawn(walk, &shared);
    weft__note_write(&argument);
    create_and_release(&shared);
    model_join_all();
    model_set_exploring(false);
    weft__pool_close(pool);
}

/* A stall report has only a pointer that it read with no ordering. */
static void look_up(void *address)
{
    struct weft__block *block = address;

    if (weft__pool_lists(pool, block))
        MODEL_ASSERT(weft__load(&block->liveness, RELAXED) == 0);
}

static void listed_block_is_found_only_once_it_is_carved(void)
{
    create_pool(0);

    void *first = weft__pool_allocate(pool, BLOCK_SIZE, true);

    model_spawn(look_up, weft__slab_block(weft__slab_of(first), 1));
    weft__heap_free(NULL, weft__pool_allocate(pool, BLOCK_SIZE, true));
    model_join_all();
    model_set_exploring(false);
    weft__heap_free(NULL, first);
    weft__pool_close(pool);
}

static const struct model models[] = {
    MODEL(listed_block_is_found_only_once_it_is_carved, .weak_steps = 1),
    MODEL(no_block_is_left_in_a_heap_whose_worker_parks),
    MODEL(walk_sees_only_whole_tasks_in_new_and_reused_blocks, .weak_steps = 1),
    MODEL(pool_goes_with_its_last_block, .weak_steps = 1),
    MODEL(no_large_block_is_left_in_a_heap_whose_worker_parks),
    MODEL(pool_goes_with_its_last_large_block),
    {0},
};

Test(heap, gets_every_block_back)
{
    cr_assert(model_verify(&(struct model_mutation){
        "base/memory/ task/create. weft__state_try_retain", models, NULL}));
}
