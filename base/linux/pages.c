/* Anonymous mappings, and their NUMA policy. */
#include "base/pages.h"

#include "base/hints.h"

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#if WEFT_HAVE_NUMA
#include <numaif.h>
#endif

size_t weft__page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *weft__pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

void *weft__pages_map_aligned(size_t size, size_t alignment)
{
    size_t spare = alignment - weft__page_size();
    char *mapped = weft__pages_map(size + spare);

    if (!mapped)
        return NULL;

    char *aligned = weft__align_pointer(mapped, alignment);
    size_t before = (size_t)(aligned - mapped);

    if (before > 0)
        munmap(mapped, before);
    if (spare > before)
        munmap(aligned + size, spare - before);
    return aligned;
}

void *weft__pages_map_huge(void)
{
    void *pages = weft__pages_map_aligned(WEFT__HUGE_PAGE_SIZE, WEFT__HUGE_PAGE_SIZE);

    /* If the kernel refuses, small pages serve. */
    if (pages)
        madvise(pages, WEFT__HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    return pages;
}

void weft__pages_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

void weft__pages_discard(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

bool weft__pages_prefer_node(void *pages, size_t size, int node)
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
    return mbind(pages, size, MPOL_PREFERRED, nodes, MOST_NODES + 1, 0) == 0;
#else
    (void)pages, (void)size, (void)node;
    return true; /* first touch by a bound worker does nearly as well */
#endif
}
