/* Reads the kernel's small text files and cuts them into fields. Texts carry their length and
 * need no terminator. Keeps no state. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct weft__text {
    const char *data;
    size_t length;
};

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

/* Files in /proc do not know their size, so the buffer grows until a read gives nothing. */
static inline char *weft__text_read_to_end(int descriptor, size_t *length)
{
    char *data = NULL;
    size_t used = 0, capacity = 0;

    for (;;) {
        if (used == capacity) {
            char *larger = malloc(capacity = capacity ? capacity * 4 : 1024);

            if (larger && used)
                memcpy(larger, data, used);
            free(data);
            if (!(data = larger))
                return NULL;
        }
        ssize_t count = read(descriptor, data + used, capacity - used);

        if (count > 0) {
            used += (size_t)count;
        } else if (count == 0) {
            *length = used;
            return data;
        } else if (errno != EINTR) {
            free(data);
            return NULL;
        }
    }
}

/* The contents of the file at a formatted path, to be freed; or NULL and a length of 0. */
__attribute__((format(printf, 2, 3))) static inline char *weft__text_load(size_t *length,
                                                                          const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    int descriptor;

    *length = 0;
    va_start(arguments, format);
    int needed = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (needed < 0 || (size_t)needed >= sizeof path)
        return NULL;
    do
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    while (descriptor < 0 && errno == EINTR);
    if (descriptor < 0)
        return NULL;
    char *data = weft__text_read_to_end(descriptor, length);
    close(descriptor);
    return data;
}
