/* A FIFO of bytes in one contiguous buffer. All zeroes is an empty queue. Only one thread may use
 * it at a time. */
#pragma once

#include <weft/buffer.h>
#include <weft/io.h>

struct weft__byte_queue {
    char *memory;
    size_t start, end, capacity;
    weft_buffer *pooled; /* NULL if the memory is malloc's */
};

static inline size_t weft__bytes_length(const struct weft__byte_queue *queue)
{
    return queue->end - queue->start;
}

static inline char *weft__bytes_front(const struct weft__byte_queue *queue)
{
    return queue->memory ? queue->memory + queue->start : NULL;
}

/* The queue must have memory. */
static inline char *weft__bytes_back(const struct weft__byte_queue *queue)
{
    return queue->memory + queue->end;
}

static inline size_t weft__bytes_room(const struct weft__byte_queue *queue)
{
    return queue->capacity - queue->end;
}

/* Makes room for `size` more at the back, which may move the bytes. The memory lasts as long as the
 * runtime of `io` does. Returns 0 or -ENOMEM. */
int weft__bytes_reserve(struct weft__byte_queue *queue, size_t size, weft_io io);

/* Copies bytes to the back, all or none. Returns 0 or -ENOMEM. */
int weft__bytes_append(struct weft__byte_queue *queue, const void *data, size_t size, weft_io io);

/* Moves all of `from` to the back of `to`, with no copy if that is empty. Returns 0 or -ENOMEM. */
int weft__bytes_move(struct weft__byte_queue *to, struct weft__byte_queue *from, weft_io io);

/* Makes a pooled buffer and its bytes the contents of a queue that has no memory. */
void weft__bytes_adopt(struct weft__byte_queue *queue, weft_buffer *buffer);

/* Drops the bytes and the memory. */
void weft__bytes_clear(struct weft__byte_queue *queue);

/* Moves the bytes to smaller memory, if they fill little of theirs and there is some to be had. */
void weft__bytes_shrink(struct weft__byte_queue *queue, weft_io io);

static inline void weft__bytes_free_if_empty(struct weft__byte_queue *queue)
{
    if (queue->start == queue->end)
        weft__bytes_clear(queue);
}
