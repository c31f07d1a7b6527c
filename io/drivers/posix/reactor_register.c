/* Registering a side in the epoll set of its home, and removing it. */
#include "io/drivers/posix/reactor.h"

/* One entry of the epoll set serves both sides, if both have their home there. */
static uint32_t mask_of(const struct weft__posix_handle *posix, const struct weft__reactor *reactor)
{
    static const uint32_t masks[] = {[WEFT__INPUT] = EPOLLIN | EPOLLRDHUP | EPOLLPRI | EPOLLET,
                                     [WEFT__OUTPUT] = EPOLLOUT | EPOLLET};
    uint32_t mask = 0;

    for (int direction = WEFT__INPUT; direction <= WEFT__OUTPUT; direction++) {
        if (weft__load(&posix->sides[direction].home, RELAXED) == reactor &&
            posix->sides[direction].is_registered)
            mask |= masks[direction];
    }
    return mask;
}

int weft__side_set_registered(struct weft__handle *handle, struct weft__side *side,
                              bool is_registered)
{
    struct weft__reactor *home = weft__load(&side->home, RELAXED);
    const struct weft__posix_handle *posix = weft__posix_handle_of(handle);
    uint32_t old_mask = mask_of(posix, home);

    side->is_registered = is_registered;
    weft__count_system_call(&home->base);

    int status = weft__poller_register(&home->poller, weft__descriptor_in(handle), old_mask,
                                       mask_of(posix, home), handle);
    /* If the kernel refused a removal, the entry stays, but dispatch_to_side ignores its events
     * once the side has left. */
    if (status < 0)
        side->is_registered = false;
    return status;
}

void weft__side_evict(struct weft__handle *handle, struct weft__side *side)
{
    if (side->is_registered)
        weft__side_set_registered(handle, side, false);
    weft__load(&side->home, RELAXED)->sides--;
    weft__store(&side->home, NULL, RELAXED);
}
