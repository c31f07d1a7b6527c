/* Who gets a buffer next, when workers are on different nodes. */
#include "base/memory/poison.h"
#include "numa/workers.h"

/* Worker 0 acquires a buffer and worker 1 releases it. Says whether 1 is given it among the next
 * region's worth. */
static bool releaser_gets_it(int releasers_node)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_buffer *buffer;

    pretend_node(runtime, 0, 0);
    pretend_node(runtime, 1, releasers_node);
    RUN_ON(runtime, 0, acquire_buffer(&buffer));

    const char *first = buffer->data;
    RUN_ON(runtime, 1, release_buffer(&buffer));

    bool is_same = false;
    for (int i = 0; i < WEFT_BUFFER_MAX / 4096; i++) {
        RUN_ON(runtime, 1, acquire_buffer(&buffer));
        is_same |= buffer->data == first;
    }
    stop_runtime(runtime);
    return is_same;
}

Test(buffers, are_reused_on_their_own_node_before_the_pool_grows)
{
    if (weft__memory_is_checked)
        cr_skip_test("the buffer waits in a quarantine");
    cr_assert(releaser_gets_it(0));
}

Test(buffers, are_not_reused_on_another_node)
{
    cr_assert_not(releaser_gets_it(1));
}

Test(buffers, that_another_node_releases_are_used_again)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_buffer *buffer;

    pretend_node(runtime, 0, 1);
    pretend_node(runtime, 1, 4);

    uint64_t before = 0;
    for (int i = -1024; i < 3 * WEFT_BUFFER_MAX / 4096; i++) {
        if (i == 0) /* by now a quarantine is full */
            before = metrics_of(runtime, 0).memory_bytes;
        RUN_ON(runtime, 0, acquire_buffer(&buffer));
        RUN_ON(runtime, 1, release_buffer(&buffer));
    }
    cr_assert_lt(metrics_of(runtime, 0).memory_bytes - before, 2 * WEFT_BUFFER_MAX);
    stop_runtime(runtime);
}
