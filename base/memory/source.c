/* The three sources of memory, and binding it to a node. */
#include "base/memory/source.h"

#include "base/hints.h"
#include "base/pages.h"

#include <stdio.h>

#if WEFT_HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>

/* Linking jemalloc would replace the program's malloc, and its thread-local storage would make
 * dlopen fail. So the references are weak, and arenas are used when the program has chosen
 * jemalloc. */
#pragma weak mallctl
#pragma weak mallocx
#pragma weak dallocx

static unsigned create_arena(void)
{
    unsigned arena;
    size_t size = sizeof arena;
    ssize_t at_once = 0;
    char name[64];

    if (!mallctl || mallctl("arenas.create", &arena, &size, NULL, 0) != 0)
        return 0;
    /* Heaps keep their own reserve, and an idle arena would never decay by itself. */
    (void)snprintf(name, sizeof name, "arena.%u.dirty_decay_ms", arena);
    mallctl(name, NULL, NULL, &at_once, sizeof at_once);
    return arena + 1;
}

static void destroy_arena(unsigned arena)
{
    char name[64];

    (void)snprintf(name, sizeof name, "arena.%u.destroy", arena - 1);
    mallctl(name, NULL, NULL, NULL, 0);
}

#define arena_allocate(arena, size, alignment) \
    mallocx(size, MALLOCX_ARENA((arena)-1) | MALLOCX_TCACHE_NONE | MALLOCX_ALIGN(alignment))
#define arena_release(memory) dallocx(memory, MALLOCX_TCACHE_NONE)
#else
#define create_arena() 0
#define destroy_arena(arena) ((void)0)
#define arena_allocate(arena, size, alignment) NULL
#define arena_release(memory) ((void)0)
#endif

void weft__source_init(struct weft__source *source, const weft_allocator *user, int node)
{
    *source = (struct weft__source){.user = *user, .node = node};
    if (!user->allocate)
        source->arena = create_arena();
}

void weft__source_init_like(struct weft__source *source, const struct weft__source *other)
{
    *source = (struct weft__source){
        .user = other->user, .node = other->node, .arena = other->arena, .borrows_arena = true};
}

void weft__source_destroy(struct weft__source *source)
{
    if (source->arena && !source->borrows_arena)
        destroy_arena(source->arena);
}

/* `memory` may be NULL. */
static void *bind_and_count(struct weft__source *source, void *memory, size_t size)
{
    if (!memory)
        return NULL;
    if (source->node >= 0 && !source->user.allocate &&
        !weft__pages_prefer_node(memory, size, source->node))
        weft__fetch_add(&source->refused_bindings, 1, RELAXED);
    weft__fetch_add(&source->bytes, size, RELAXED);
    weft__fetch_add(&source->allocations, 1, RELAXED);
    return memory;
}

void *weft__source_allocate(struct weft__source *source, size_t size, size_t alignment)
{
    void *memory;

    size = weft__round_up(size, weft__page_size());
    alignment = weft__round_up(alignment, weft__page_size());
    if (source->user.allocate)
        memory = source->user.allocate(source->user.context, size, alignment);
    else if (source->arena)
        memory = arena_allocate(source->arena, size, alignment);
    else
        memory = weft__pages_map_aligned(size, alignment);
    return bind_and_count(source, memory, size);
}

void *weft__source_allocate_huge(struct weft__source *source)
{
    if (source->user.allocate || source->arena)
        return NULL;
    return bind_and_count(source, weft__pages_map_huge(), WEFT__HUGE_PAGE_SIZE);
}

void weft__source_release(struct weft__source *source, void *memory, size_t size)
{
    size = weft__round_up(size, weft__page_size());
    weft__fetch_sub(&source->bytes, size, RELAXED);
    if (source->user.allocate)
        source->user.release(source->user.context, memory, size);
    else if (source->arena)
        arena_release(memory);
    else
        weft__pages_unmap(memory, size);
}
