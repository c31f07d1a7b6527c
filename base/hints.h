/* Compiler hints and pointer arithmetic that every folder uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define weft__likely(condition) __builtin_expect(!!(condition), 1)
#define weft__unlikely(condition) __builtin_expect(!!(condition), 0)
#define weft__assume(condition) ((condition) ? (void)0 : __builtin_unreachable())

#define WEFT__COLD __attribute__((cold, noinline))
#define WEFT__OUT_OF_LINE __attribute__((noinline))
#define WEFT__INLINE __attribute__((always_inline)) static inline

#define WEFT__CONTAINER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Starts to load a cache line for writing. `base` may be NULL, and the sum outside any object. */
WEFT__INLINE void weft__warm(const void *base, ptrdiff_t offset)
{
    uintptr_t address = (uintptr_t)base + (uintptr_t)offset;

#if defined(__x86_64__)
    /* Compilers do not assume this instruction, and theirs leaves a copy in other caches. */
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address, 1); /* NOLINT(performance-no-int-to-ptr) */
#endif
}

/* `alignment` is a power of two. */
static inline size_t weft__round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline void *weft__align_pointer(void *pointer, size_t alignment)
{
    return (char *)pointer + (-(uintptr_t)pointer & (alignment - 1));
}
