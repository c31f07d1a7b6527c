/* Moving a text to larger storage. */
#include "text.h"

#include <errno.h>
#include <stdlib.h>

enum {
    SMALLEST_MOVE = 256,
    /* The pool never shrinks, so rare large texts stay out of it. */
    LARGEST_POOLED = 128 * 1024,
};

int weft__http_text_grow(struct text *text, size_t more)
{
    struct text larger = {0};

    if (more > SIZE_MAX / 4 || text->capacity > SIZE_MAX / 4)
        return -ENOMEM;
    larger.capacity = text->capacity * 2 + SMALLEST_MOVE;
    if (larger.capacity < text->length + more)
        larger.capacity = text->length + more;

    /* Only a worker can use the pool. */
    if (larger.capacity <= LARGEST_POOLED &&
        weft_buffer_acquire(&larger.pooled, larger.capacity) == 0) {
        larger.data = larger.pooled->data;
        larger.capacity = larger.pooled->capacity;
    } else if ((larger.data = malloc(larger.capacity))) {
        larger.is_allocated = true;
    } else {
        return -ENOMEM;
    }
    text_put(&larger, text->data, text->length);
    text_free(text);
    *text = larger;
    return 0;
}

void weft__http_text_give_back(struct text *text)
{
    if (text->is_allocated)
        free(text->data);
    weft_buffer_release(&text->pooled);
    *text = (struct text){0};
}
