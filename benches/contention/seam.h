/* This program's version of the macros in base/atomics.h. WEFT_ATOMICS_HEADER names this file.
 *
 * Only one simulated thread runs at a time, so orderings and fences have nothing to do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum seam_update {
    SEAM_EXCHANGE,
    SEAM_ADD,
    SEAM_OR,
    SEAM_AND
};

/* Each lets earlier threads run first, then tells the caches of the access. */
uint64_t seam_load(const volatile void *field, size_t size);
uint64_t seam_update(volatile void *field, size_t size, enum seam_update update, uint64_t operand);
bool seam_cas(volatile void *field, size_t size, void *expected, uint64_t value);

void weft__spin_hint(void);

#define SEAM_TYPE(field) __typeof__((void)0, *(field))
#define SEAM_BITS(field, value) ((uint64_t)(SEAM_TYPE(field))(value))

/* The variable lets a caller ignore the value, and its number keeps nested uses apart. */
#define SEAM_NAMED_VALUE(number, field, bits)                            \
    ({                                                                   \
        SEAM_TYPE(field) seam_value_##number = (SEAM_TYPE(field))(bits); \
        seam_value_##number;                                             \
    })
#define SEAM_VALUE(number, field, bits) SEAM_NAMED_VALUE(number, field, bits)
#define SEAM_UPDATE(field, update, operand) \
    SEAM_VALUE(__COUNTER__, field, seam_update(field, sizeof *(field), update, operand))

#define weft__load(field, order) SEAM_VALUE(__COUNTER__, field, seam_load(field, sizeof *(field)))
#define weft__store(field, value, order) ((void)weft__exchange(field, value, order))
#define weft__exchange(field, value, order) \
    SEAM_UPDATE(field, SEAM_EXCHANGE, SEAM_BITS(field, value))
#define weft__fetch_add(field, value, order) SEAM_UPDATE(field, SEAM_ADD, (uint64_t)(value))
#define weft__fetch_sub(field, value, order) SEAM_UPDATE(field, SEAM_ADD, -(uint64_t)(value))
#define weft__fetch_or(field, value, order) SEAM_UPDATE(field, SEAM_OR, (uint64_t)(value))
#define weft__fetch_and(field, value, order) SEAM_UPDATE(field, SEAM_AND, (uint64_t)(value))
#define weft__cas(field, expected, value, success, failure) \
    seam_cas(field, sizeof *(field), expected, SEAM_BITS(field, value))
#define weft__fence(order) ((void)0)

#define weft__note_read(address) ((void)0)
#define weft__note_write(address) ((void)0)
