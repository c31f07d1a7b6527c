/* Keeping a side's entry in the epoll set of its home. */
#include "io/drivers/posix/reactor.h"

/* One entry of the epoll set serves both sides, if both have their home there. */
static uint32_t mask_of(const struct weft__slot *slot, const struct weft__reactor *reactor)
{
    static const uint32_t masks[] = {[WEFT__INPUT] = EPOLLIN | EPOLLRDHUP | EPOLLPRI | EPOLLET,
                                     [WEFT__OUTPUT] = EPOLLOUT | EPOLLET};
    uint32_t mask = 0;

    for (int direction = WEFT__INPUT; direction <= WEFT__OUTPUT; direction++) {
        if (weft__load(&slot->sides[direction].home, RELAXED) == reactor &&
            slot->sides[direction].is_watched)
            mask |= masks[direction];
    }
    return mask;
}

int weft__side_set_watched(struct weft__handle *handle, struct weft__side *side, bool is_watched)
{
    struct weft__reactor *home = weft__load(&side->home, RELAXED);
    const struct weft__slot *slot = weft__slot_of(handle);
    uint32_t old_mask = mask_of(slot, home);

    side->is_watched = is_watched;
    weft__count_system_call(&home->base);

    int status = weft__poller_watch(&home->poller, weft__descriptor_in(handle), old_mask,
                                    mask_of(slot, home), handle);
    /* An entry that could not be removed only brings events that nobody acts on. */
    if (status < 0)
        side->is_watched = false;
    return status;
}

void weft__side_evict(struct weft__handle *handle, struct weft__side *side)
{
    if (side->is_watched)
        weft__side_set_watched(handle, side, false);
    weft__load(&side->home, RELAXED)->sides--;
    weft__store(&side->home, NULL, RELAXED);
}
