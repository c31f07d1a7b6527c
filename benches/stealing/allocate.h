/* Zeroed memory. It exits if there is none: the study has nothing better to do. */
#pragma once

#include <err.h>
#include <stdlib.h>

static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        errx(1, "out of memory");
    return memory;
}
