/* A byte queue's memory: from the buffer pool where it can serve, and otherwise from malloc. */
#include "io/stream/byte_queue.h"

#include "io/handle.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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

static int grow(struct weft__byte_queue *queue, size_t capacity, weft_io io)
{
    struct weft__byte_queue larger = {.capacity = capacity};
    weft_buffer *buffer = NULL;
    int status = weft__handle_is_ours(io) ? weft_buffer_acquire(&buffer, capacity) : -EXDEV;

    if (status == 0)
        weft__bytes_adopt(&larger, buffer);
    else if (status == -ENOMEM || !(larger.memory = malloc(capacity)))
        return -ENOMEM;
    if ((larger.end = weft__bytes_length(queue)) > 0)
        memcpy(larger.memory, weft__bytes_front(queue), larger.end);
    weft__bytes_clear(queue);
    *queue = larger;
    return 0;
}

int weft__bytes_reserve(struct weft__byte_queue *queue, size_t size, weft_io io)
{
    size_t length = weft__bytes_length(queue);

    if (weft__bytes_room(queue) >= size)
        return 0;
    if (size > SIZE_MAX / 4)
        return -ENOMEM;
    /* Sliding must win as much as it moves, or a nearly full queue would slide at every call. */
    if (queue->start < length || queue->capacity - length < size)
        return grow(queue, length + (size > length ? size : length), io);
    memmove(queue->memory, weft__bytes_front(queue), length);
    queue->start = 0;
    queue->end = length;
    return 0;
}
