/* The clock, the seeds and the heaps of virtual workers. */
#include "runtime/testing/workers.h"

void weft__test_bind(struct weft__test *test, struct weft__registry *registry)
{
    test->registry = registry;
    test->moves_tasks = registry->options.policy <= WEFT_POLICY_STEALING;
    registry->shared.has_virtual_time = true;
    weft__store(&registry->shared.virtual_time, test->first_instant, RELAXED);
    weft__wheel_init(&test->wheel);
}

void weft__test_take_workers(struct weft__test *test)
{
    struct weft__registry *registry = test->registry;
    /* The scheduler draws from the plain seed, and these draws must not repeat its own. */
    struct weft__random seeds = {~test->seed};

    weft__store(&registry->shared.seeded_draws, weft__random_next(&seeds), RELAXED);
    for (unsigned number = 0; number < registry->slot_count; number++) {
        struct weft__context *context = &registry->workers[number]->context;

        weft__random_seed(&context->random, weft__random_next(&seeds));
        context->timers = &test->wheel;
        if (number > 0)
            weft__heap_lock(context->heap);
    }
    test->has_workers = true;
}

void weft__test_release_workers(struct weft__test *test)
{
    for (unsigned number = 1; test->has_workers && number < test->registry->slot_count; number++)
        weft__heap_unlock(test->registry->workers[number]->context.heap);
    test->has_workers = false;
}
