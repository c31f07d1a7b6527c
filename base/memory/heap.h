/* One worker's size classes: blocks carved from aligned slabs.
 *
 * Whoever holds `attendance` may touch a heap. A worker holds its own while it is awake. Others
 * free through `returned`, and empty that themselves when nobody attends, so that the memory of a
 * parked or stopped worker still goes back to the system.
 *
 * Listed blocks are those that weft__pool_walk can find. Their slabs hold nothing else, and their
 * `liveness` is zero while they are free. */
#pragma once

#include "base/inbox.h"
#include "base/injection.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/memory/poison.h"
#include "base/memory/source.h"

#define WEFT__SLAB_SIZE ((size_t)256 * 1024)
#define WEFT__SMALL_MAX ((size_t)32 * 1024)
#define WEFT__BLOCK_ALIGNMENT 16
#define WEFT__SIZE_CLASSES 44

/* The start of every block. It is never poisoned. */
struct weft__block {
    struct weft__link link;
    WEFT__ATOMIC(uint32_t) liveness;
    uint32_t owners_word;
};

struct weft__slab {
    /* Read by any thread that frees or walks. */
    struct weft__heap *heap;
    uint32_t block_size;
    uint32_t bin;
    WEFT__ATOMIC(uint32_t) carved; /* blocks made so far */
    struct weft__list listing;     /* under the pool's lock */

    _Alignas(WEFT__CACHE_LINE) struct weft__link *free;
    uint32_t used;
    bool is_full;              /* neither current nor on a list */
    struct weft__list vacancy; /* among its bin's partly used slabs, or the reserve */
};

struct weft__heap {
    struct weft__pool *pool;
    struct weft__slab *current[2 * WEFT__SIZE_CLASSES]; /* plain bins, then listed ones */
    struct weft__list partial[2 * WEFT__SIZE_CLASSES];
    struct weft__list reserve; /* empty slabs */
    unsigned reserve_count;
    struct {
        struct weft__heap *to;
        struct weft__link *newest, *oldest;
        unsigned count;
    } outgoing; /* blocks of one other heap */
    struct weft__source source;

    _Alignas(WEFT__CACHE_LINE) struct weft__inbox returned;
    struct weft__lock attendance;
};

void weft__heap_init(struct weft__heap *heap, struct weft__pool *pool, const weft_allocator *user,
                     int node);

/* Takes the heap, and leaves it. Leaving sends outgoing blocks and trims the reserve. */
void weft__heap_attend(struct weft__heap *heap);
void weft__heap_leave(struct weft__heap *heap);

/* For an attendant that stays busy: sends and collects blocks, and trims the reserve if asked. */
void weft__heap_tidy(struct weft__heap *heap, bool trim_reserve);

/* Steps of 16 bytes up to 256, then four classes for each doubling. */
static inline unsigned weft__size_class(size_t size)
{
    if (weft__likely(size <= 256))
        return (unsigned)(size - 1) / 16;

    unsigned log = 31 - (unsigned)__builtin_clz((unsigned)size - 1);
    return 16 + (log - 8) * 4 + ((unsigned)(size - 1) >> (log - 2) & 3);
}

static inline struct weft__slab *weft__slab_of(const void *block)
{
    return (struct weft__slab *)(void *)((char *)block - (uintptr_t)block % WEFT__SLAB_SIZE);
}

static inline struct weft__block *weft__slab_block(struct weft__slab *slab, size_t number)
{
    return (struct weft__block *)(void *)((char *)(slab + 1) + number * slab->block_size);
}

struct weft__slab *weft__heap_refill(struct weft__heap *heap, unsigned bin);
void weft__heap_refile(struct weft__slab *slab);
void weft__heap_free_foreign(struct weft__heap *own, struct weft__block *block);
WEFT__COLD void weft__heap_free_checked(struct weft__heap *own, struct weft__block *block);

static inline unsigned weft__bin_of(size_t size, bool listed)
{
    return weft__size_class(size) + (listed ? WEFT__SIZE_CLASSES : 0);
}

static inline void *weft__slab_take(struct weft__slab *slab)
{
    struct weft__block *block = WEFT__CONTAINER(slab->free, struct weft__block, link);

    slab->free = block->link.next;
    slab->used++;
    return block;
}

/* `size` is from 1 to WEFT__SMALL_MAX. The caller attends the heap. Gives NULL unless a block is at
 * hand, so that a hot caller makes no call. */
static inline void *weft__heap_take(struct weft__heap *heap, size_t size, bool listed)
{
    struct weft__slab *slab = heap->current[weft__bin_of(size, listed)];

    if (WEFT__INJECTING || weft__unlikely(weft__memory_is_checked))
        return NULL; /* so that every request reaches the hooks below */
    return weft__likely(slab && slab->free) ? weft__slab_take(slab) : NULL;
}

/* The same, but gives NULL only without memory. */
static inline void *weft__heap_allocate(struct weft__heap *heap, size_t size, bool listed)
{
    void *block = weft__heap_take(heap, size, listed);

    if (weft__likely(block))
        return block;
    if (weft__inject_shortage())
        return NULL;

    struct weft__slab *slab = weft__heap_refill(heap, weft__bin_of(size, listed));
    if (!slab)
        return NULL;

    struct weft__block *taken = weft__slab_take(slab);
    weft__unpoison(taken + 1, slab->block_size - sizeof *taken);
    return taken;
}

static inline void weft__slab_put(struct weft__slab *slab, struct weft__link *link)
{
    link->next = slab->free;
    slab->free = link;
    if (weft__unlikely(--slab->used == 0 || slab->is_full))
        weft__heap_refile(slab);
}

/* Frees a block only if that takes no call, and says whether it did. */
static inline bool weft__heap_give(struct weft__heap *own, void *memory)
{
    struct weft__slab *slab = weft__slab_of(memory);

    if (weft__unlikely(weft__memory_is_checked || slab->heap != own || slab->used == 1 ||
                       slab->is_full))
        return false;
    weft__slab_put(slab, memory);
    return true;
}

static inline void weft__heap_recycle(struct weft__heap *own, struct weft__block *block)
{
    struct weft__slab *slab = weft__slab_of(block);

    if (weft__likely(slab->heap == own))
        weft__slab_put(slab, &block->link);
    else
        weft__heap_free_foreign(own, block);
}

/* Any thread. `own` is the heap that the caller attends, or NULL. */
static inline void weft__heap_free(struct weft__heap *own, void *memory)
{
    if (weft__unlikely(weft__memory_is_checked))
        weft__heap_free_checked(own, memory);
    else
        weft__heap_recycle(own, memory);
}
