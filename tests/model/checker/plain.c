/* Checks each plain access that the library makes to the model's heap.
 *
 * The library is compiled with ThreadSanitizer's instrumentation, and linked with these hooks in
 * place of its runtime. An access is known by its first byte, and a wider one by each word. */
#include "execution.h"

#define PLACES 8192

extern const char __executable_start[];

/* One instruction's site, which no mutation looks at. */
static struct place {
    const char *code;
    char name[32];
    struct model_call call;
    struct model_site site;
} places[PLACES];

void model_check_plain_accesses(void)
{
    execution.checks_plain_accesses = true;
}

static const struct model_site *site_at(const char *code, enum model_operation operation)
{
    struct place *place = &places[(uintptr_t)code % PLACES];

    for (unsigned tries = 0; place->code && place->code != code; tries++) {
        if (tries == PLACES)
            model_fail(MODEL_UNUSABLE, "too many plain accesses in the code");
        place = &places[(place - places + 1) % PLACES];
    }
    if (!place->code) {
        place->code = code;
        snprintf(place->name, sizeof place->name, "by the code at %#tx",
                 code - 1 - __executable_start);
        place->call = (struct model_call){.field = place->name, .operation = operation};
        place->site.call = &place->call;
    }
    return &place->site;
}

static void check(const char *address, size_t size, enum access access, const void *code)
{
    if (!execution.active || !execution.checks_plain_accesses || !heap_holds(address))
        return;

    const struct model_site *site =
        site_at(code, access == PLAIN_WRITE ? MODEL_NOTE_WRITE : MODEL_NOTE_READ);
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        location_access(location_find(address + at, site), access, site);
}

#define HOOK(name, size, access, ...)                              \
    void __tsan_##name(const void *address, ##__VA_ARGS__);        \
    void __tsan_##name(const void *address, ##__VA_ARGS__)         \
    {                                                              \
        check(address, size, access, __builtin_return_address(0)); \
    }                                                              \
    struct place

#define HOOKS(size)                               \
    HOOK(read##size, size, PLAIN_READ);           \
    HOOK(write##size, size, PLAIN_WRITE);         \
    HOOK(unaligned_read##size, size, PLAIN_READ); \
    HOOK(unaligned_write##size, size, PLAIN_WRITE)

HOOKS(1);
HOOKS(2);
HOOKS(4);
HOOKS(8);
HOOKS(16);
HOOK(read_range, size, PLAIN_READ, size_t size);
HOOK(write_range, size, PLAIN_WRITE, size_t size);

/* The instrumentation calls the rest too. They check nothing. */

void __tsan_init(void)
{
}

void __tsan_func_entry(__attribute__((unused)) void *caller)
{
}

void __tsan_func_exit(void)
{
}

int32_t __tsan_atomic32_load(const int32_t *field, __attribute__((unused)) int order)
{
    return *field;
}

void __tsan_atomic32_store(int32_t *field, int32_t value, __attribute__((unused)) int order)
{
    *field = value;
}

void *__tsan_memset(void *to, int byte, size_t size)
{
    return __builtin_memset(to, byte, size);
}

void *__tsan_memcpy(void *to, const void *from, size_t size)
{
    return __builtin_memcpy(to, from, size);
}

void *__tsan_memmove(void *to, const void *from, size_t size)
{
    return __builtin_memmove(to, from, size);
}
