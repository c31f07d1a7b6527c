/* A pool without a runtime, whose one thread plays every worker. */
#pragma once

#include "base/memory/pool.h"
#include "support/harness.h"

static inline struct weft__pool *create_pool(unsigned workers)
{
    int nodes[16];

    for (unsigned i = 0; i < workers; i++)
        nodes[i] = -1;
    return weft__pool_create(workers, nodes, &(weft_allocator){0});
}

static inline uint64_t bytes_of(const struct weft__heap *heap)
{
    return heap->source.bytes;
}
