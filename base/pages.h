/* Private memory straight from the system, in whole pages. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t weft__page_size(void);

/* Returns zeroed pages, or NULL. */
void *weft__pages_map(size_t size);

/* The same at a multiple of `alignment`, a power of two. Both are multiples of the page size. */
void *weft__pages_map_aligned(size_t size, size_t alignment);

#define WEFT__HUGE_PAGE_SIZE ((size_t)2 * 1024 * 1024)

/* Returns that many bytes, aligned to their size, and asks the system to back them with one page.
 * A system whose huge pages cannot be given back in pieces always returns NULL. */
void *weft__pages_map_huge(void);

/* Takes exactly what one of the calls above gave, or any whole pages of a huge page. */
void weft__pages_unmap(void *pages, size_t size);

/* Gives the memory behind whole pages back to the system. They stay usable, but lose their
 * contents. */
void weft__pages_discard(void *pages, size_t size);

/* Asks that whole pages come from a NUMA node while it has room. Returns false if the system
 * refuses. */
bool weft__pages_prefer_node(void *pages, size_t size, int node);
