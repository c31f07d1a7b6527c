/* The table of handle records, by descriptor number. Any thread may use it. It only grows, and the
 * kernel's reuse of low numbers keeps it dense. */
#include "io/handle.h"

#include <sys/mman.h>

enum {
    CHUNK_LENGTH = 4096,
    CHUNK_COUNT = 4096,
    CHUNK_SIZE = CHUNK_LENGTH * sizeof(struct weft__handle),
};

static WEFT__ATOMIC(struct weft__handle *) chunks[CHUNK_COUNT];
static WEFT__ATOMIC(uint32_t) end; /* past the highest number ever reserved */

struct weft__handle *weft__handle_at(uint32_t descriptor)
{
    if (weft__unlikely(descriptor / CHUNK_LENGTH >= CHUNK_COUNT))
        return NULL;

    /* Pairs with the release in add_chunk. */
    struct weft__handle *chunk = weft__load(&chunks[descriptor / CHUNK_LENGTH], ACQUIRE);
    return chunk ? &chunk[descriptor % CHUNK_LENGTH] : NULL;
}

WEFT__COLD static void add_chunk(uint32_t number)
{
    struct weft__handle *none = NULL;
    struct weft__handle *chunk =
        mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    /* Pairs with the acquire in weft__handle_at. */
    if (chunk != MAP_FAILED && !weft__cas(&chunks[number], &none, chunk, RELEASE, RELAXED))
        munmap(chunk, CHUNK_SIZE);
}

struct weft__handle *weft__handle_reserve(int descriptor)
{
    uint32_t number = (uint32_t)descriptor, seen = weft__load(&end, RELAXED);

    if (number / CHUNK_LENGTH >= CHUNK_COUNT)
        return NULL;
    if (!weft__handle_at(number))
        add_chunk(number / CHUNK_LENGTH);
    while (seen <= number && !weft__cas(&end, &seen, number + 1, RELAXED, RELAXED)) {
    }
    return weft__handle_at(number);
}

void weft__handle_walk(const struct weft__backend *backend,
                       void (*visit)(struct weft__handle *, void *context), void *context)
{
    for (uint32_t number = 0; number < weft__load(&end, RELAXED); number++) {
        struct weft__handle *handle = weft__handle_at(number);

        /* Pairs with the disposal of a handle. */
        if (!handle || weft__load(&handle->backend, ACQUIRE) != backend)
            continue;
        weft__lock(&handle->lock);
        if (weft__load(&handle->backend, RELAXED) == backend)
            visit(handle, context);
        else
            weft__unlock(&handle->lock);
    }
}
