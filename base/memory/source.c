/* The three sources of memory, and binding it to a node. */
#include "base/memory/source.h"

#include "base/hints.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#if WEFT_HAVE_NUMA
#include <numaif.h>
#endif

#if WEFT_HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>

/* Linking jemalloc would replace the host's malloc, and its thread-local storage would make dlopen
 * fail. So the references are weak, and arenas are used when the program has chosen jemalloc. */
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

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void *map_aligned(size_t size, size_t alignment)
{
    size_t spare = alignment - page_size();
    char *mapped =
        mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapped == MAP_FAILED)
        return NULL;

    char *aligned = weft__align_pointer(mapped, alignment);
    size_t before = (size_t)(aligned - mapped);

    if (before > 0)
        munmap(mapped, before);
    if (spare > before)
        munmap(aligned + size, spare - before);
    return aligned;
}

/* For whole pages. Returns false if the system refuses. */
static bool bind_to_node(void *memory, size_t size, int node)
{
#if WEFT_HAVE_NUMA
    enum {
        MOST_NODES = 1024,
        WORD_BITS = sizeof(unsigned long) * CHAR_BIT
    };
    unsigned long nodes[MOST_NODES / WORD_BITS] = {0};

    if (node >= MOST_NODES)
        return false;
    nodes[node / WORD_BITS] = 1UL << (node % WORD_BITS);
    /* Preferred rather than bound: a full node should spill over, not kill the process. */
    return mbind(memory, size, MPOL_PREFERRED, nodes, MOST_NODES + 1, 0) == 0;
#else
    (void)memory, (void)size, (void)node;
    return true; /* first touch by a bound worker does nearly as well */
#endif
}

void weft__source_init(struct weft__source *source, const weft_allocator *user, int node)
{
    *source = (struct weft__source){.user = *user, .node = node};
    if (!user->allocate)
        source->arena = create_arena();
}

void weft__source_destroy(struct weft__source *source)
{
    if (source->arena)
        destroy_arena(source->arena);
}

void *weft__source_allocate(struct weft__source *source, size_t size, size_t alignment)
{
    void *memory;

    size = weft__round_up(size, page_size());
    alignment = weft__round_up(alignment, page_size());
    if (source->user.allocate)
        memory = source->user.allocate(source->user.context, size, alignment);
    else if (source->arena)
        memory = arena_allocate(source->arena, size, alignment);
    else
        memory = map_aligned(size, alignment);
    if (!memory)
        return NULL;
    if (source->node >= 0 && !source->user.allocate && !bind_to_node(memory, size, source->node))
        weft__fetch_add(&source->refused_bindings, 1, RELAXED);
    weft__fetch_add(&source->bytes, size, RELAXED);
    weft__fetch_add(&source->allocations, 1, RELAXED);
    return memory;
}

void weft__source_release(struct weft__source *source, void *memory, size_t size)
{
    size = weft__round_up(size, page_size());
    weft__fetch_sub(&source->bytes, size, RELAXED);
    if (source->user.allocate)
        source->user.release(source->user.context, memory, size);
    else if (source->arena)
        arena_release(memory);
    else
        munmap(memory, size);
}
