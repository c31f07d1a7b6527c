/* Copying to and from the memory that an operation names. */
#pragma once

#include "io/core/buffer_pool.h"
#include "io/drivers/simulated/world.h"

/* Sets `parts` to the operation's own parts, or else to its `data`, for which `single` is room. */
static inline void weft__sim_parts_of(const struct weft__operation *operation, struct iovec *single,
                                      struct weft__cursor *parts)
{
    switch (operation->opcode) {
    case WEFT__OP_RECEIVE_PARTS:
    case WEFT__OP_SEND_PARTS:
    case WEFT__OP_READ_AT ... WEFT__OP_WRITE_DURABLY:
        *parts = operation->parts;
        return;
    default:
        *single = (struct iovec){operation->data, operation->size};
        *parts = (struct weft__cursor){single, 1, 0};
    }
}

/* The same for a receive, which may first need a buffer. Returns false without memory. */
static inline bool weft__sim_room_of(struct weft__operation *operation, struct iovec *single,
                                     struct weft__cursor *parts)
{
    if (operation->opcode == WEFT__OP_RECEIVE_POOLED) {
        if (!(operation->buffer = weft__buffer_take_for_receive(weft__own_driver())))
            return false;
        operation->data = operation->buffer->data;
    }
    weft__sim_parts_of(operation, single, parts);
    return true;
}

/* The parts must have `size` bytes left, and advance past them. */
static inline void weft__sim_scatter(struct weft__cursor *parts, const char *data, size_t size)
{
    for (size_t done = 0, run; done < size; done += run) {
        if ((run = weft__sim_smaller(parts->next->iov_len - parts->used, size - done)) > 0)
            memcpy((char *)parts->next->iov_base + parts->used, data + done, run);
        weft__cursor_advance(parts, run);
    }
}

static inline void weft__sim_gather(struct weft__cursor *parts, char *data, size_t size)
{
    for (size_t done = 0, run; done < size; done += run) {
        if ((run = weft__sim_smaller(parts->next->iov_len - parts->used, size - done)) > 0)
            memcpy(data + done, (const char *)parts->next->iov_base + parts->used, run);
        weft__cursor_advance(parts, run);
    }
}
