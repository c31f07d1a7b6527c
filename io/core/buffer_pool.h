/* Taking buffers from the pool that buffer.h describes, and giving them back. */
#pragma once

#include "io/core/buffer.h"

struct weft__io_driver;
struct weft__registry;

void weft__buffer_pool_init(struct weft__buffer_pool *pool, struct weft__registry *registry);
void weft__buffer_pool_destroy(struct weft__buffer_pool *pool);

/* Maps a slab on `heap`'s node, and leaves its buffers to the caller. NULL without memory. */
struct weft__buffer_slab *weft__buffer_slab_add(struct weft__buffer_pool *pool,
                                                struct weft__heap *heap, unsigned size_class);

/* On the worker whose driver `own` is. Gives WEFT__RECEIVE_BUFFER_SIZE bytes, or NULL without
 * memory. */
weft_buffer *weft__buffer_take_for_receive(struct weft__io_driver *own);

/* These add and drop a reference. Any thread that already has one may call them. */
void weft__buffer_add_reference(struct weft__buffer *buffer);
void weft__buffer_drop_reference(struct weft__buffer *buffer);
