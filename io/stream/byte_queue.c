/* A byte queue's memory: from the buffer pool where it can serve, and otherwise from malloc. */
#include "io/stream/byte_queue.h"

#include "io/core/buffer.h"
#include "io/core/handle.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A queue that has just grown is at least a quarter full, so it does not shrink back. */
    SPARSENESS = 8,
};

void weft__bytes_adopt(struct weft__byte_queue *queue, weft_buffer *buffer)
{
    *queue = (struct weft__byte_queue){buffer->data, 0, buffer->length, buffer->capacity, buffer};
}

void weft__bytes_clear(struct weft__byte_queue *queue)
{
    if (queue->pooled)
        weft_buffer_release(&queue->pooled);
    else if (queue->memory)
        free(queue->memory);
    *queue = (struct weft__byte_queue){0};
}

static int reallocate(struct weft__byte_queue *queue, size_t capacity, weft_io io)
{
    struct weft__byte_queue moved = {.capacity = capacity};
    weft_buffer *buffer = NULL;
    int status = weft__handle_is_ours(io) ? weft_buffer_acquire(&buffer, capacity) : -EXDEV;

    if (status == 0)
        weft__bytes_adopt(&moved, buffer);
    else if (status == -ENOMEM || !(moved.memory = malloc(capacity)))
        return -ENOMEM;
    if ((moved.end = weft__bytes_length(queue)) > 0)
        memcpy(moved.memory, weft__bytes_front(queue), moved.end);
    weft__bytes_clear(queue);
    *queue = moved;
    return 0;
}

int weft__bytes_reserve(struct weft__byte_queue *queue, size_t size, weft_io io)
{
    size_t length = weft__bytes_length(queue);

    if (weft__bytes_room(queue) >= size)
        return 0;
    if (size > SIZE_MAX / 4)
        return -ENOMEM;
    /* Moving the bytes to the front must free at least as much room as it copies. Otherwise a
     * nearly full queue would move them at every call. */
    if (queue->start < length || queue->capacity - length < size)
        return reallocate(queue, length + (size > length ? size : length), io);
    memmove(queue->memory, weft__bytes_front(queue), length);
    queue->start = 0;
    queue->end = length;
    return 0;
}

void weft__bytes_shrink(struct weft__byte_queue *queue, weft_io io)
{
    weft__bytes_free_if_empty(queue);
    if (queue->capacity > WEFT__SMALLEST_BUFFER &&
        weft__bytes_length(queue) < queue->capacity / SPARSENESS)
        (void)reallocate(queue, weft__bytes_length(queue), io);
}

int weft__bytes_append(struct weft__byte_queue *queue, const void *data, size_t size, weft_io io)
{
    if (weft__bytes_reserve(queue, size, io) < 0)
        return -ENOMEM;
    if (size > 0)
        memcpy(weft__bytes_back(queue), data, size);
    queue->end += size;
    return 0;
}

int weft__bytes_move(struct weft__byte_queue *to, struct weft__byte_queue *from, weft_io io)
{
    if (weft__bytes_length(to) == 0 && weft__bytes_length(from) > 0) {
        weft__bytes_clear(to);
        *to = *from;
        *from = (struct weft__byte_queue){0};
        return 0;
    }
    if (weft__bytes_append(to, weft__bytes_front(from), weft__bytes_length(from), io) < 0)
        return -ENOMEM;
    weft__bytes_clear(from);
    return 0;
}
