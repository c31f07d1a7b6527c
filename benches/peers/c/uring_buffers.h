/* One thread's provided buffers. Few are on offer and the newest is reused, to stay in the cache.
 */
#pragma once

#include "server.h"
#include "uring_ring.h"

#include <sys/mman.h>

enum {
    BUFFER_GROUP = 0,
    BUFFER_COUNT = 16384,
    FIRST_STOCK = 16
};

struct buffer {
    struct buffer *next;
    size_t length;
    char data[SERVER_BUFFER_SIZE];
};

struct buffers {
    struct io_uring_buf_ring *offers;
    struct buffer *all, *free;
    unsigned touched, stock, wanted;
};

static inline void *buffers_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

static inline void buffers_open(struct buffers *buffers, struct io_uring *ring)
{
    *buffers = (struct buffers){.offers = buffers_map(BUFFER_COUNT * sizeof(struct io_uring_buf)),
                                .all = buffers_map(BUFFER_COUNT * sizeof(struct buffer)),
                                .wanted = FIRST_STOCK};

    struct io_uring_buf_reg request = {.ring_addr = (uintptr_t)buffers->offers,
                                       .ring_entries = BUFFER_COUNT,
                                       .bgid = BUFFER_GROUP};
    ring_check(io_uring_register_buf_ring(ring, &request, 0), "registering buffers");
}

static inline void buffers_restock(struct buffers *buffers)
{
    int added = 0;

    for (; buffers->stock < buffers->wanted && (buffers->free || buffers->touched < BUFFER_COUNT);
         buffers->stock++) {
        struct buffer *buffer = buffers->free ? buffers->free : &buffers->all[buffers->touched++];
        buffers->free = buffer->next;
        io_uring_buf_ring_add(buffers->offers, buffer->data, sizeof buffer->data,
                              (unsigned short)(buffer - buffers->all), BUFFER_COUNT - 1, added++);
    }
    io_uring_buf_ring_advance(buffers->offers, added);
}

static inline void buffers_want_more(struct buffers *buffers)
{
    buffers->wanted += buffers->wanted < BUFFER_COUNT;
}

static inline struct buffer *buffers_collect(struct buffers *buffers,
                                             const struct io_uring_cqe *cqe)
{
    struct buffer *buffer = &buffers->all[cqe->flags >> IORING_CQE_BUFFER_SHIFT];

    buffers->stock--;
    buffer->next = NULL;
    buffer->length = cqe->res > 0 ? (size_t)cqe->res : 0;
    return buffer;
}

static inline void buffers_release(struct buffers *buffers, struct buffer *buffer)
{
    buffer->next = buffers->free;
    buffers->free = buffer;
}
