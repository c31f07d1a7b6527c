/* Starting slabs, carving them into blocks, and retiring them. */
#include "base/memory/slab.h"

#include "base/memory/poison.h"
#include "base/memory/pool_core.h"
#include "base/memory/reserve.h"
#include "base/pages.h"

enum {
    CARVE_BYTES = 4096, /* pages are touched only as they are needed */
    /* A huge page is resident all at once. So a heap uses none until it has filled as much as two
     * with small pages. The part of a huge page that it may never use is then less than a third of
     * its memory. */
    DENSE_SLABS_BEFORE_HUGE_PAGES = 2 * WEFT__HUGE_PAGE_SIZE / WEFT__SLAB_SIZE,
};

/* Larger blocks are mostly frames that hold buffers, whose pages may never be touched. */
static bool is_dense(size_t block_size)
{
    return block_size <= CARVE_BYTES;
}

static bool carve(struct weft__slab *slab)
{
    uint32_t capacity = (uint32_t)(WEFT__SLAB_SIZE - sizeof *slab) / slab->block_size;
    uint32_t first = weft__load(&slab->carved, RELAXED);
    uint32_t end = first + 1 + CARVE_BYTES / slab->block_size;
    struct weft__link *free = NULL;

    if (end > capacity)
        end = capacity;
    for (uint32_t number = end; number-- > first;) {
        struct weft__block *block = weft__slab_block(slab, number);

        weft__unpoison(block, sizeof *block);
        weft__note_write(&block->liveness);
        *block = (struct weft__block){.link = {free}};
        free = &block->link;
    }
    *slab->free_list = free;
    /* Pairs with the load in weft__pool_walk, which must see each liveness zeroed. */
    weft__store(&slab->carved, end, RELEASE);
    return free;
}

/* Returns the first slab of a huge page, and leaves the others in the reserve. */
static void *map_huge_page(struct weft__heap *heap)
{
    char *page = weft__pool_map_huge(heap, WEFT__SLAB_SIZE);

    for (size_t offset = WEFT__HUGE_PAGE_SIZE; page && (offset -= WEFT__SLAB_SIZE) > 0;)
        weft__reserve_put(heap, WEFT__SLAB_SHELF, page + offset);
    return page;
}

static struct weft__slab *start_slab(struct weft__heap *heap, size_t bin)
{
    size_t block_size = weft__class_size(bin % WEFT__SIZE_CLASSES);
    struct weft__slab *slab = weft__reserve_take(heap, WEFT__SLAB_SHELF);

    if (!slab && is_dense(block_size) && heap->dense_slabs >= DENSE_SLABS_BEFORE_HUGE_PAGES)
        slab = map_huge_page(heap);
    if (!slab && !(slab = weft__pool_map(heap, WEFT__SLAB_SIZE, WEFT__SLAB_SIZE)))
        return NULL;
    *slab = (struct weft__slab){.heap = heap,
                                .quick_owner = weft__memory_is_checked ? (void *)slab : heap,
                                .block_size = (uint32_t)block_size,
                                .bin = (uint32_t)bin,
                                .free_list = &slab->free};
    weft__list_init(&slab->vacancy);
    weft__poison(slab + 1, WEFT__SLAB_SIZE - sizeof *slab);
    if (bin >= WEFT__SIZE_CLASSES)
        weft__pool_list(heap->pool, slab);
    return slab;
}

static void retire(struct weft__slab *slab)
{
    weft__list_remove(&slab->vacancy);
    if (slab->bin < WEFT__SIZE_CLASSES || weft__pool_unlist(slab->heap->pool, slab))
        weft__reserve_put(slab->heap, WEFT__SLAB_SHELF, slab);
}

static void move_free_list(struct weft__slab *slab, struct weft__link **to)
{
    struct weft__link *free = *slab->free_list;

    *slab->free_list = NULL;
    slab->free_list = to;
    *to = free;
}

static void make_current(struct weft__slab *slab)
{
    slab->heap->current[slab->bin] = slab;
    slab->frees_left = UINT32_MAX;
    if (!weft__memory_is_checked)
        move_free_list(slab, &slab->heap->free[slab->bin]);
}

static void end_current(struct weft__slab *slab)
{
    slab->heap->current[slab->bin] = NULL;
    move_free_list(slab, &slab->free);
}

static void make_full(struct weft__slab *slab)
{
    end_current(slab);
    slab->is_full = true;
    slab->frees_left = 1;
    slab->heap->dense_slabs += is_dense(slab->block_size);
}

void weft__slab_refile(struct weft__slab *slab)
{
    struct weft__heap *heap = slab->heap;

    if (slab == heap->current[slab->bin]) {
        slab->frees_left = UINT32_MAX;
    } else if (slab->is_full) {
        slab->is_full = false;
        slab->frees_left = weft__load(&slab->carved, RELAXED) - 1;
        heap->dense_slabs -= is_dense(slab->block_size);
        weft__list_append(&heap->partial[slab->bin], &slab->vacancy);
    } else {
        retire(slab);
    }
}

struct weft__block *weft__slabs_allocate(struct weft__heap *heap, size_t bin)
{
    struct weft__slab *slab = heap->current[bin];

    if (!slab || !(*slab->free_list || carve(slab))) {
        struct weft__list *partial = weft__list_take(&heap->partial[bin]);

        if (slab)
            make_full(slab);
        if (partial)
            slab = WEFT__CONTAINER(partial, struct weft__slab, vacancy);
        else if ((slab = start_slab(heap, bin)))
            carve(slab);
        else
            return NULL;
        make_current(slab);
    }

    struct weft__block *block = WEFT__CONTAINER(*slab->free_list, struct weft__block, link);

    *slab->free_list = block->link.next;
    weft__unpoison(block + 1, slab->block_size - sizeof *block);
    return block;
}

void weft__slabs_close(struct weft__heap *heap)
{
    for (size_t bin = 0; bin < WEFT__BINS; bin++) {
        struct weft__slab *slab = heap->current[bin];

        if (!slab)
            continue;
        end_current(slab);
        slab->frees_left = weft__load(&slab->carved, RELAXED);
        for (const struct weft__link *link = slab->free; link; link = link->next)
            slab->frees_left--;
        if (slab->frees_left == 0)
            retire(slab);
    }
}
