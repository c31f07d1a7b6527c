/* A run of bytes that grows. It starts in its owner's storage, moves to the runtime's buffer pool,
 * and calls malloc only when it is large, so an ordinary request never reaches the allocator. */
#pragma once

#include <string.h>
#include <weft/buffer.h>

struct text {
    char *data;
    size_t length, capacity;
    weft_buffer *pooled; /* It holds `data`, unless it is NULL. */
    bool is_allocated;   /* malloc holds `data`. */
};

#define TEXT_IN(storage) ((struct text){.data = (storage), .capacity = sizeof(storage)})

int weft__http_text_grow(struct text *text, size_t more);
void weft__http_text_give_back(struct text *text);

/* Makes room for `more` bytes, which may move `data`. Returns 0 or -ENOMEM. */
static inline int text_reserve(struct text *text, size_t more)
{
    return more <= text->capacity - text->length ? 0 : weft__http_text_grow(text, more);
}

/* The caller has reserved the room. */
static inline void text_put(struct text *text, const void *data, size_t size)
{
    if (size > 0)
        memcpy(text->data + text->length, data, size);
    text->length += size;
}

static inline void text_put_string(struct text *text, const char *string)
{
    text_put(text, string, strlen(string));
}

static inline int text_append(struct text *text, const void *data, size_t size)
{
    int status = text_reserve(text, size);

    if (status == 0)
        text_put(text, data, size);
    return status;
}

/* Leaves the text empty and usable. */
static inline void text_free(struct text *text)
{
    if (text->pooled || text->is_allocated)
        weft__http_text_give_back(text);
    text->length = 0;
}
