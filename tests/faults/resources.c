/* Refusing memory and threads, and counting what the library holds of them. */
#include "base/injection.h"
#include "faults/wrap.h"

#include <pthread.h>
#include <sys/mman.h>

SITE(pooled_block, ALLOCATIONS, .reported = {ENOMEM}, .lasting = ENOMEM);
SITE(heap_block, ALLOCATIONS, .reported = {ENOMEM}, .lasting = ENOMEM);
SITE(mapping, ALLOCATIONS, .reported = {ENOMEM}, .lasting = ENOMEM);
SITE(pthread_create, SYSTEM_CALLS, .reported = {EAGAIN}, .lasting = EAGAIN);

/* Addresses rather than a count, since `free` also takes what the C library allocated. */
static atomic_uintptr_t live[256];
static atomic_long mapped_bytes, threads;

static bool replace_live(uintptr_t from, uintptr_t to)
{
    for (size_t i = 0; i < sizeof live / sizeof *live; i++) {
        uintptr_t seen = atomic_load_explicit(&live[i], memory_order_relaxed);

        if (seen == from && atomic_compare_exchange_strong_explicit(
                                &live[i], &seen, to, memory_order_relaxed, memory_order_relaxed))
            return true;
    }
    return false;
}

static void *note_live(void *block)
{
    CHECK(!block || replace_live(0, (uintptr_t)block));
    return block;
}

static void add(atomic_long *count, long change)
{
    atomic_fetch_add_explicit(count, change, memory_order_relaxed);
}

struct holdings count_holdings(void)
{
    struct holdings holdings = {.mapped_bytes = mapped_bytes, .threads = threads};

    for (size_t i = 0; i < sizeof live / sizeof *live; i++)
        holdings.blocks += live[i] != 0;
    return holdings;
}

bool weft__inject_shortage(void)
{
    return strike(&pooled_block_site);
}

WRAPPER(void *, malloc, (size_t size))
{
    return fails(&heap_block_site) ? NULL : note_live(REAL(malloc)(size));
}

WRAPPER(void *, calloc, (size_t count, size_t size))
{
    return fails(&heap_block_site) ? NULL : note_live(REAL(calloc)(count, size));
}

WRAPPER(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return fails(&heap_block_site) ? NULL : note_live(REAL(aligned_alloc)(alignment, size));
}

WRAPPER(void *, reallocarray, (void *block, size_t count, size_t size))
{
    if (fails(&heap_block_site))
        return NULL;
    replace_live((uintptr_t)block, 0);
    return note_live(REAL(reallocarray)(block, count, size));
}

void *__wrap_realloc(void *block, size_t size); /* NOLINT(*-reserved-identifier,cert-dcl*) */
void *__wrap_realloc(void *block, size_t size)
{
    return __wrap_reallocarray(block, 1, size);
}

WRAPPER(void, free, (void *block))
{
    replace_live((uintptr_t)block, 0);
    REAL(free)(block);
}

WRAPPER(void *, mmap64, (void *at, size_t size, int access, int flags, int file, off_t offset))
{
    void *memory =
        fails(&mapping_site) ? MAP_FAILED : REAL(mmap64)(at, size, access, flags, file, offset);

    if (memory != MAP_FAILED)
        add(&mapped_bytes, (long)size);
    return memory;
}

WRAPPER(int, munmap, (void *memory, size_t size))
{
    add(&mapped_bytes, -(long)size);
    return REAL(munmap)(memory, size);
}

WRAPPER(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *),
         void *argument))
{
    int error = strike(&pthread_create_site);

    if (!error && !(error = REAL(pthread_create)(thread, attributes, run, argument)))
        add(&threads, 1);
    return error;
}

WRAPPER(int, pthread_join, (pthread_t thread, void **result))
{
    add(&threads, -1);
    return REAL(pthread_join)(thread, result);
}
