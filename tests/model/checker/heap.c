/* Serves malloc and its family during an execution, through the linker's --wrap. Addresses repeat
 * from one execution to the next and never within one, and an abandoned execution leaks nothing. */
#include "execution.h"

#include <string.h>

#define BLOCK_LIMIT 512
/* Neither is a valid pointer or a likely count, so using such memory shows. */
#define FRESH_BYTE 0xa5
#define FREED_BYTE 0xdd

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);

static char arena[64 << 20]; /* Mostly gaps, between blocks with a slab's alignment. */
static size_t arena_used;

static struct block {
    char *start;
    size_t size;
    bool freed;
} blocks[BLOCK_LIMIT];
static unsigned block_count;

void heap_reset(void)
{
    arena_used = block_count = 0;
}

bool heap_holds(const void *address)
{
    return (uintptr_t)address - (uintptr_t)arena < arena_used;
}

void heap_check_leaks(void)
{
    for (const struct block *block = blocks; block < blocks + block_count; block++)
        if (!block->freed)
            model_fail(MODEL_LEAK, "%zu bytes at %p", block->size, (void *)block->start);
}

static void *allocate(size_t alignment, size_t size, int fill)
{
    size_t start = arena_used + (-((uintptr_t)arena + arena_used) & (alignment - 1));

    size += !size;
    if (block_count == BLOCK_LIMIT || start > sizeof arena || size > sizeof arena - start)
        model_fail(MODEL_UNUSABLE, "the model's heap is full");
    blocks[block_count++] = (struct block){arena + start, size, false};
    arena_used = start + size;
    model_declare_allocated(arena + start, size);
    return memset(arena + start, fill, size);
}

static struct block *block_of(void *memory)
{
    for (struct block *block = blocks; block < blocks + block_count; block++)
        if (block->start == memory)
            return block;
    model_fail(MODEL_CRASH, "%p was not allocated in this execution", memory);
}

void *__wrap_malloc(size_t size)
{
    return execution.active ? allocate(_Alignof(max_align_t), size, FRESH_BYTE)
                            : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    if (!execution.active)
        return __real_calloc(count, size);
    return __builtin_mul_overflow(count, size, &size) ? NULL
                                                      : allocate(_Alignof(max_align_t), size, 0);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return execution.active ? allocate(alignment, size, FRESH_BYTE)
                            : __real_aligned_alloc(alignment, size);
}

void __wrap_free(void *memory)
{
    if (!execution.active) {
        __real_free(memory);
    } else if (memory) {
        struct block *block = block_of(memory);

        model_declare_freed(memory, block->size);
        memset(memory, FREED_BYTE, block->size);
        block->freed = true;
    }
}

void *__wrap_realloc(void *memory, size_t size)
{
    if (!execution.active)
        return __real_realloc(memory, size);
    void *moved = __wrap_malloc(size);

    if (memory) {
        size_t old_size = block_of(memory)->size;

        memcpy(moved, memory, old_size < size ? old_size : size);
        __wrap_free(memory);
    }
    return moved;
}
