/* What both NUMA test programs share. */
#include "numa/workers.h"

#include "base/memory/heap.h"
#include "task/context.h"

#include <string.h>

weft_worker_metrics metrics_of(const weft_runtime *runtime, int worker)
{
    weft_worker_metrics metrics;

    CHECK_EQ(weft_metrics_of_worker(runtime, (unsigned)worker, &metrics), 0);
    return metrics;
}

weft_runtime *start_uncounted(weft_runtime_options options)
{
    weft_runtime *runtime;

    CHECK_EQ(weft_runtime_create(&runtime, &options), 0);
    return runtime;
}

WEFT_ASYNC(void, set_node, ((int, node)), ())
{
    WEFT_BEGIN;
    weft__here->heap->source.node = self->node;
    WEFT_RETURN();
}

void pretend_node(weft_runtime *runtime, int worker, int node)
{
    RUN_ON(runtime, worker, set_node(node));
}

WEFT_ASYNC_DEFINE(void, acquire_buffer, ((weft_buffer **, buffer)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_buffer_acquire(self->buffer, 1), 0);
    memset((*self->buffer)->data, 1, (*self->buffer)->capacity);
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(void, release_buffer, ((weft_buffer **, buffer)), ())
{
    WEFT_BEGIN;
    weft_buffer_release(self->buffer);
    WEFT_RETURN();
}
