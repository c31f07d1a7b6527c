/* Bytes that depend on their place in a stream, so that a loss, a repeat or a swap shows. */
#pragma once

#include "support/harness.h"

static inline char pattern_at(size_t offset)
{
    return (char)(offset + offset / 251);
}

static inline void write_pattern(char *data, size_t size, size_t offset)
{
    for (size_t i = 0; i < size; i++)
        data[i] = pattern_at(offset + i);
}

/* Moves `*offset` past the bytes. */
static inline void check_pattern(const char *data, size_t size, size_t *offset)
{
    for (size_t i = 0; i < size; i++)
        CHECK(data[i] == pattern_at(*offset + i));
    *offset += size;
}

/* Into three parts, of which the second is empty. */
static inline void split(struct iovec parts[3], char *data, size_t size)
{
    parts[0] = (struct iovec){data, size / 2};
    parts[1] = (struct iovec){data, 0};
    parts[2] = (struct iovec){data + size / 2, size - size / 2};
}
