/* How freed blocks get back to the heap that they came from.
 *
 * A worker gathers the small blocks that it frees in one batch for each other heap, so that one
 * push to that heap's inbox carries many blocks. It sends a batch when that is large, when all its
 * batches together are, when it parks, and at each thorough tidy. Large blocks, and blocks that
 * other threads free, are sent one at a time. */
#pragma once

#include "base/memory/layout.h"

/* Begins a large block's mapping. */
struct weft__large_header {
    _Alignas(WEFT__CACHE_LINE) struct weft__link link; /* while the block is free */
    struct weft__heap *heap;
    size_t size; /* of the mapping */
};

/* Any thread. `own` is the heap whose lock the caller holds, or NULL. Both bypass the quarantine.
 * The large block's size is one of the classes. */
void weft__return_block(struct weft__heap *own, struct weft__block *block);
void weft__return_large(struct weft__heap *own, struct weft__large_header *header);

/* The caller holds the heap's lock. The first sends all its batches, and the second empties its
 * inboxes. */
void weft__returns_send(struct weft__heap *own);
void weft__returns_collect(struct weft__heap *heap);

/* Trims the reserve, and unlocks the heap. The caller keeps the pool alive. */
void weft__returns_unlock(struct weft__heap *heap);
