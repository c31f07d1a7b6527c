/* Where the library's memory accesses arrive: atomic ones through seam.h, and plain ones through
 * the calls that -fsanitize=thread puts before each, which are linked here instead of to the
 * sanitizer. */
#include "seam.h"

#include "caches.h"
#include "machine.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field is the low bytes of a word");

/* In nanoseconds. These only decide how the threads interleave. */
enum {
    ACCESS_TIME = 1,
    HANDOVER_TIME = 50,
    SPIN_TIME = 30,
};

static void touch(const volatile void *address, unsigned kind, const void *code)
{
    bool has_moved = !machine_is_thread_local((uintptr_t)address) &&
                     caches_access(machine_self(), (uintptr_t)address, kind, code);

    machine_charge(has_moved ? HANDOVER_TIME : ACCESS_TIME);
}

static uint64_t fetch(const volatile void *field, size_t size, unsigned kind, const void *code)
{
    uint64_t bits = 0;

    machine_take_turn();
    touch(field, kind | ACCESS_ATOMIC, code);
    memcpy(&bits, (const void *)field, size);
    return bits;
}

uint64_t seam_load(const volatile void *field, size_t size)
{
    return fetch(field, size, ACCESS_READ, __builtin_return_address(0));
}

uint64_t seam_update(volatile void *field, size_t size, enum seam_update update, uint64_t operand)
{
    uint64_t before = fetch(field, size, ACCESS_WRITE, __builtin_return_address(0));
    uint64_t after = update == SEAM_ADD   ? before + operand
                     : update == SEAM_OR  ? before | operand
                     : update == SEAM_AND ? before & operand
                                          : operand;

    memcpy((void *)field, &after, size);
    return before;
}

/* A processor takes the line for writing even if the comparison fails. */
bool seam_cas(volatile void *field, size_t size, void *expected, uint64_t value)
{
    uint64_t seen = fetch(field, size, ACCESS_WRITE, __builtin_return_address(0));
    bool matches = memcmp(&seen, expected, size) == 0;

    if (matches)
        memcpy((void *)field, &value, size);
    else
        memcpy(expected, &seen, size);
    return matches;
}

void weft__spin_hint(void)
{
    machine_compute(SPIN_TIME);
}

static void touch_range(const char *address, size_t size, unsigned kind, const void *code)
{
    for (const char *end = address + size; address < end;
         address += LINE_SIZE - (uintptr_t)address % LINE_SIZE)
        touch(address, kind, code);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define PLAIN(name, size, kind, ...)                                   \
    void __tsan_##name(const void *address, ##__VA_ARGS__)             \
    {                                                                  \
        touch_range(address, size, kind, __builtin_return_address(0)); \
    }
#define PLAIN_OF_SIZE(size)                        \
    PLAIN(read##size, size, ACCESS_READ)           \
    PLAIN(write##size, size, ACCESS_WRITE)         \
    PLAIN(unaligned_read##size, size, ACCESS_READ) \
    PLAIN(unaligned_write##size, size, ACCESS_WRITE)

PLAIN_OF_SIZE(1)
PLAIN_OF_SIZE(2)
PLAIN_OF_SIZE(4)
PLAIN_OF_SIZE(8)
PLAIN_OF_SIZE(16)
PLAIN(read_range, size, ACCESS_READ, size_t size)
PLAIN(write_range, size, ACCESS_WRITE, size_t size)

void __tsan_init(void)
{
}

void __tsan_func_entry(const void *caller)
{
    (void)caller;
}

void __tsan_func_exit(void)
{
}

/* liburing's inline functions use these two. No ring is ever made here. */
uint32_t __tsan_atomic32_load(const uint32_t *field, int order)
{
    (void)order;
    return *field;
}

void __tsan_atomic32_store(uint32_t *field, uint32_t value, int order)
{
    (void)order;
    *field = value;
}

/* clang turns copies into these three. */
void *__tsan_memmove(void *to, const void *from, size_t size)
{
    touch_range(from, size, ACCESS_READ, __builtin_return_address(0));
    touch_range(to, size, ACCESS_WRITE, __builtin_return_address(0));
    return memmove(to, from, size);
}

void *__tsan_memcpy(void *to, const void *from, size_t size)
    __attribute__((alias("__tsan_memmove")));

void *__tsan_memset(void *to, int byte, size_t size)
{
    touch_range(to, size, ACCESS_WRITE, __builtin_return_address(0));
    return memset(to, byte, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
