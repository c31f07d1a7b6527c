/* Exchanging structs with a program that was built against older or newer headers. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>

static inline bool weft__is_zeroed(const void *memory, size_t size)
{
    unsigned char seen = 0;

    for (size_t i = 0; i < size; i++)
        seen |= ((const unsigned char *)memory)[i];
    return seen == 0;
}

/* For a struct that grows into its `reserved` member rather than at its end. */
#define WEFT__HAS_UNKNOWN_FIELDS(given) \
    (!weft__is_zeroed((given)->reserved, sizeof(given)->reserved))

/* Fields that the program does not know become zero, as does everything for NULL. Returns -EINVAL
 * if it set a field that this library does not know. */
static inline int weft__copy_sized(void *known, size_t known_size, const void *given,
                                   size_t given_size)
{
    memset(known, 0, known_size);
    if (!given)
        return 0;
    if (given_size > known_size &&
        !weft__is_zeroed((const char *)given + known_size, given_size - known_size))
        return -EINVAL;
    memcpy(known, given, given_size < known_size ? given_size : known_size);
    return 0;
}

/* The other way. Fields that this library does not know become zero. */
static inline void weft__fill_sized(void *given, size_t given_size, const void *known,
                                    size_t known_size)
{
    memset(given, 0, given_size);
    memcpy(given, known, given_size < known_size ? given_size : known_size);
}
