/* A handle's life, from its opening to its last reference. handle.h gives the steps. */
#include "io/core/handle.h"

#include "io/core/driver.h"

_Static_assert(sizeof(struct weft__handle) == 2 * WEFT__CACHE_LINE,
               "processors fetch lines in aligned pairs, so a slot costs one miss");

static weft_io id_of(const struct weft__handle *handle)
{
    return (weft_io){(uint64_t)weft__load(&handle->generation, RELAXED) << 32 | handle->number};
}

weft_io weft__handle_occupy(struct weft__handle *handle, uint32_t number,
                            const struct weft__io_methods *methods, unsigned traits)
{
    handle->is_occupied = true;
    handle->number = number;
    handle->methods = methods;
    weft__store(&handle->references, 1, RELAXED);
    weft__store(&handle->traits, traits, RELAXED);
    weft__store(&handle->backend, weft__current_backend(), RELAXED);
    /* Pairs with the acquire in weft__handle_is_open. */
    weft__store(&handle->generation, (weft__load(&handle->generation, RELAXED) + 1) | 1, RELEASE);
    return id_of(handle);
}

void weft__handle_vacate(struct weft__handle *handle)
{
    weft__lock(&handle->lock);
    handle->is_occupied = false;
    /* Pairs with the acquire in close_if_owned. Once that sees NULL, the runtime may be freed. */
    weft__store(&handle->backend, NULL, RELEASE);
    weft__unlock(&handle->lock);
}

struct weft__handle *weft__handle_lock(weft_io io)
{
    struct weft__handle *handle = weft__handle_find(io);

    if (!handle)
        return NULL;
    weft__lock(&handle->lock);
    if (weft__handle_is_open(handle, weft__generation_of(io)))
        return handle;
    weft__unlock(&handle->lock);
    return NULL;
}

struct weft__handle *weft__handle_retain(weft_io io)
{
    struct weft__handle *handle = weft__handle_lock(io);

    if (handle) {
        weft__handle_add_reference(handle);
        weft__unlock(&handle->lock);
    }
    return handle;
}

int weft__handle_release(struct weft__handle *handle)
{
    /* Each earlier release pairs with the last one, whose thread destroys what the others used. */
    if (weft__fetch_sub(&handle->references, 1, ACQ_REL) > 1)
        return 0;
    return handle->methods->destroy(handle);
}

unsigned weft__traits_of(weft_io io)
{
    const struct weft__handle *handle = weft__handle_find(io);

    return handle ? weft__load(&handle->traits, RELAXED) : 0;
}

bool weft__handle_is_ours(weft_io io)
{
    const struct weft__handle *handle = weft__handle_find(io);

    return handle && weft__here && weft__load(&handle->backend, RELAXED) == weft__current_backend();
}

int weft_io_close(weft_io io)
{
    struct weft__handle *handle = weft__handle_lock(io);

    if (!handle)
        return -EBADF;
    /* Relaxed is enough: the driver's `close` next takes the locks that guard the handle's
     * operations, and those publish the new generation to them. */
    weft__store(&handle->generation, weft__generation_of(io) + 1, RELAXED);
    weft__unlock(&handle->lock);
    handle->methods->close(handle);
    return weft__handle_release(handle);
}

/* Says whether `backend` owned the slot. */
static bool close_if_owned(struct weft__handle *handle, const struct weft__backend *backend)
{
    /* Pairs with the release in weft__handle_vacate. */
    if (weft__load(&handle->backend, ACQUIRE) != backend)
        return false;
    weft__lock(&handle->lock);

    weft_io io = weft__load(&handle->backend, RELAXED) == backend ? id_of(handle) : (weft_io){0};
    weft__unlock(&handle->lock);
    weft_io_close(io);
    return true;
}

void weft__handle_close_all(const struct weft__backend *backend)
{
    /* A thread outside the runtime may be in the middle of a call, and so hold a handle's last
     * reference. This thread therefore scans until it finds no slot that the back end owns. */
    for (bool has_met_any = true; has_met_any;) {
        uint32_t number = 0;

        has_met_any = false;
        for (struct weft__handle *handle; (handle = weft__handle_next(&number)); number++)
            has_met_any |= close_if_owned(handle, backend);
        if (has_met_any)
            weft__thread_yield();
    }
}
