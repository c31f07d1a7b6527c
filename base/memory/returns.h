/* How freed blocks find their way back to the heap that they came from.
 *
 * A worker gathers the small blocks that it frees in one batch for each other heap, so that a
 * heap's inbox changes hands once for many blocks however their origins are mixed. A batch goes
 * when it is large, when the worker holds too much in all, when it parks, and at each thorough
 * tidy. Other threads, and large blocks, go one at a time. */
#pragma once

#include "base/memory/layout.h"

/* Begins a large block's mapping. */
struct weft__large_header {
    _Alignas(WEFT__CACHE_LINE) struct weft__link link; /* while the block is free */
    struct weft__heap *heap;
    size_t size; /* of the mapping */
};

/* Any thread. `own` is the heap that the caller attends, or NULL. Neither asks a quarantine. The
 * large block's size is one of the classes. */
void weft__return_block(struct weft__heap *own, struct weft__block *block);
void weft__return_large(struct weft__heap *own, struct weft__large_header *header);

/* For the heap's attendant. */
void weft__returns_send(struct weft__heap *own);
void weft__returns_collect(struct weft__heap *heap);

/* Trims the reserve, and gives up the attendance. The caller keeps the pool alive. */
void weft__returns_leave(struct weft__heap *heap);
