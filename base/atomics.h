/* All of the library's atomics and fences go through these macros.
 *
 * Shared fields are plain types that are only touched through them. A model-checking build defines
 * WEFT_ATOMICS_HEADER to swap the macros, so that the checker runs the shipped code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WEFT__CACHE_LINE 64

#define WEFT__RELAXED __ATOMIC_RELAXED
#define WEFT__ACQUIRE __ATOMIC_ACQUIRE
#define WEFT__RELEASE __ATOMIC_RELEASE
#define WEFT__ACQ_REL __ATOMIC_ACQ_REL
#define WEFT__SEQ_CST __ATOMIC_SEQ_CST

/* Marks a field that only these macros may touch once it is shared. 32-bit x86 would otherwise let
 * a 64-bit field straddle two cache lines, where loads and stores are not atomic. */
#define WEFT__ATOMIC(type) _Alignas(sizeof(type)) type

#ifdef WEFT_ATOMICS_HEADER
#include WEFT_ATOMICS_HEADER
#else

/* gcc optimises the code around a relaxed atomic as badly as around a call. A volatile access
 * compiles to the same instruction without that cost. */
#if defined(__clang__) || defined(__SANITIZE_THREAD__) || !defined(__LP64__)
#define weft__load(field, order) __atomic_load_n(field, WEFT__##order)
#define weft__store(field, value, order) __atomic_store_n(field, value, WEFT__##order)
#else
#define WEFT__VOLATILE(field) (*(volatile __typeof__(*(field)) *)(field))
#define weft__load(field, order) \
    (WEFT__##order == WEFT__RELAXED ? WEFT__VOLATILE(field) : __atomic_load_n(field, WEFT__##order))
#define weft__store(field, value, order)                                      \
    (WEFT__##order == WEFT__RELAXED ? (void)(WEFT__VOLATILE(field) = (value)) \
                                    : __atomic_store_n(field, value, WEFT__##order))
#endif
#define weft__exchange(field, value, order) __atomic_exchange_n(field, value, WEFT__##order)
#define weft__fetch_add(field, value, order) __atomic_fetch_add(field, value, WEFT__##order)
#define weft__fetch_sub(field, value, order) __atomic_fetch_sub(field, value, WEFT__##order)
#define weft__fetch_or(field, value, order) __atomic_fetch_or(field, value, WEFT__##order)
#define weft__fetch_and(field, value, order) __atomic_fetch_and(field, value, WEFT__##order)
#define weft__cas(field, expected, value, success, failure) \
    __atomic_compare_exchange_n(field, expected, value, false, WEFT__##success, WEFT__##failure)
#define weft__fence(order) __atomic_thread_fence(WEFT__##order)

/* Marks plain data that atomics are meant to protect, so the checker can look for races on it. */
#define weft__note_read(address) ((void)0)
#define weft__note_write(address) ((void)0)

/* One turn of a loop that waits for another thread. */
static inline void weft__spin_hint(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif
