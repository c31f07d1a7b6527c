/* Cutting text into fields and numbers. Texts carry their length and need no terminator. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct weft__text {
    const char *data;
    size_t length;
};

static inline struct weft__text weft__text_of(const char *string)
{
    return (struct weft__text){string, strlen(string)};
}

/* Removes and returns what comes before the first separator, or everything if there is none. */
static inline struct weft__text weft__text_cut(struct weft__text *rest, char separator)
{
    struct weft__text field = *rest;
    const char *found = rest->length ? memchr(rest->data, separator, rest->length) : NULL;

    if (found) {
        field.length = (size_t)(found - rest->data);
        rest->data = found + 1;
        rest->length -= field.length + 1;
    } else {
        rest->length = 0;
    }
    return field;
}

static inline bool weft__text_equals(struct weft__text text, const char *word)
{
    return text.length == strlen(word) && (!text.length || !memcmp(text.data, word, text.length));
}

/* Accepts decimal digits and nothing else, if they fit. */
static inline bool weft__text_number(struct weft__text text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');

        if (digit > 9 || *number > (UINT64_MAX - digit) / 10)
            return false;
        *number = *number * 10 + digit;
    }
    return text.length > 0;
}
