/* The table of slots. Any thread may use it. It only grows, so drivers should reuse low numbers. */
#include "base/pages.h"
#include "io/core/handle.h"

#define CHUNK_SIZE (WEFT__SLOTS_IN_CHUNK * sizeof(struct weft__handle))

WEFT__ATOMIC(struct weft__handle *) weft__slot_chunks[WEFT__MOST_SLOT_CHUNKS];
/* One more than the highest number that weft__handle_map_slot has been asked for. */
static WEFT__ATOMIC(uint32_t) end;

WEFT__COLD static void add_chunk(uint32_t index)
{
    struct weft__handle *none = NULL, *chunk = weft__pages_map(CHUNK_SIZE);

    /* Pairs with the acquire in weft__handle_at. */
    if (chunk && !weft__cas(&weft__slot_chunks[index], &none, chunk, RELEASE, RELAXED))
        weft__pages_unmap(chunk, CHUNK_SIZE);
}

struct weft__handle *weft__handle_map_slot(uint32_t number)
{
    uint32_t seen = weft__load(&end, RELAXED);

    if (number / WEFT__SLOTS_IN_CHUNK >= WEFT__MOST_SLOT_CHUNKS)
        return NULL;
    if (!weft__handle_at(number))
        add_chunk(number / WEFT__SLOTS_IN_CHUNK);
    while (seen <= number && !weft__cas(&end, &seen, number + 1, RELAXED, RELAXED)) {
    }
    return weft__handle_at(number);
}

struct weft__handle *weft__handle_next(uint32_t *number)
{
    for (; *number < weft__load(&end, RELAXED);
         *number = (*number | (WEFT__SLOTS_IN_CHUNK - 1)) + 1) {
        struct weft__handle *handle = weft__handle_at(*number);

        if (handle)
            return handle;
    }
    return NULL;
}
