/* The calls into AddressSanitizer and Valgrind. */
#include "base/memory/poison.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_GET_VBITS(memory, bits, size) ((void)(memory), (void)(bits), 0)
#define VALGRIND_MAKE_MEM_NOACCESS(memory, size) 0
#define VALGRIND_MAKE_MEM_UNDEFINED(memory, size) 0
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *memory, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

bool weft__memory_is_checked;

bool weft__is_under_valgrind(void)
{
    return RUNNING_ON_VALGRIND;
}

/* Valgrind's other tools leave this request unanswered. They should measure the usual paths. */
static bool is_under_memcheck(void)
{
    char byte = 0, validity;

    return VALGRIND_GET_VBITS(&byte, &validity, 1) == 1;
}

__attribute__((constructor(101))) static void find_checker(void)
{
    weft__memory_is_checked = __asan_poison_memory_region || is_under_memcheck();
}

void weft__set_poison(const void *memory, size_t size, bool poisoned)
{
    if (__asan_poison_memory_region)
        (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory, size);
    else if (poisoned)
        (void)VALGRIND_MAKE_MEM_NOACCESS(memory, size);
    else
        (void)VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
}
