/* The sizes that blocks are rounded up to: steps of 16 bytes up to 512, then four classes for each
 * doubling. Small classes are cut from slabs, and each block of a large class is a mapping. */
#pragma once

#include "base/hints.h"

#define WEFT__BLOCK_ALIGNMENT 16
#define WEFT__LINEAR_MAX ((size_t)512)
#define WEFT__SMALL_MAX ((size_t)32 * 1024)
#define WEFT__LARGE_MAX ((size_t)64 * 1024 * 1024)

#define WEFT__LINEAR_CLASSES 32
#define WEFT__SIZE_CLASSES 56 /* the small ones */
#define WEFT__LARGE_CLASSES 44

/* `size` is from 1 to WEFT__LARGE_MAX. */
static inline size_t weft__size_class(size_t size)
{
    if (weft__likely(size <= WEFT__LINEAR_MAX))
        return (size - 1) / WEFT__BLOCK_ALIGNMENT;

    unsigned log = 31 - (unsigned)__builtin_clz((unsigned)size - 1);
    return WEFT__LINEAR_CLASSES + (log - 9) * 4 + ((size - 1) >> (log - 2) & 3);
}

static inline size_t weft__class_size(size_t size_class)
{
    if (size_class < WEFT__LINEAR_CLASSES)
        return (size_class + 1) * WEFT__BLOCK_ALIGNMENT;
    return (5 + size_class % 4) << ((size_class - WEFT__LINEAR_CLASSES) / 4 + 7);
}
