/* Finding and making replicas. */
#include "io/drivers/posix/replica.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/reactor.h"

/* With the handle's lock held. This takes the home's lock directly and admits nothing, so no
 * request can finish here. It must therefore assume that any queued submission is for this side. */
static bool is_in_use_elsewhere(const struct weft__reactor *own, const struct weft__side *side)
{
    struct weft__reactor *home = weft__load(&side->home, RELAXED);

    if (!home || home == own)
        return false;
    weft__lock(&home->lock);

    bool is_in_use = !weft__side_is_idle(side) || weft__reactor_has_submissions(home);
    weft__unlock(&home->lock);
    return is_in_use;
}

/* With the original's lock held. Gives the replica whose side is at `own`, or else one whose side
 * has no home, or else nothing. */
static weft_io find_replica(const struct weft__reactor *own, struct weft__handle *original,
                            enum weft__direction direction)
{
    weft_io vacant = {0}, io = weft__posix_handle_of(original)->next_replica;

    for (struct weft__handle *replica; (replica = weft__handle_lock(io));) {
        const struct weft__reactor *home =
            weft__load(&weft__posix_handle_of(replica)->sides[direction].home, RELAXED);
        weft_io next = weft__posix_handle_of(replica)->next_replica;

        weft__unlock(&replica->lock);
        if (home == own)
            return io;
        if (!home)
            vacant = io;
        io = next;
    }
    return vacant;
}

/* With the original's lock held. Gives nothing if the system refuses. */
static weft_io add_replica(struct weft__handle *original)
{
    unsigned traits = weft__load(&original->traits, RELAXED) & ~(unsigned)WEFT__INHERITED;
    weft_io io = {0};

    weft__share_descriptor(&io, weft__descriptor_in(original), traits | WEFT__REPLICA);

    struct weft__handle *replica = weft__handle_lock(io);
    if (replica) {
        weft__posix_handle_of(replica)->next_replica =
            weft__posix_handle_of(original)->next_replica;
        weft__unlock(&replica->lock);
        weft__posix_handle_of(original)->next_replica = io;
    }
    return io;
}

void weft__move_to_replica(struct weft__reactor *own, struct weft__request *request)
{
    struct weft__operation *operation = weft__operation_of(request);
    struct weft__handle *original = operation->handle;
    weft_io io = {0};

    /* Some requests must stay on the original. An exclusive request must see the side's `is_busy`.
     * Closing a duplicate of a file would drop the process's record locks on that file. And
     * subscriptions.c finds a subscription by its descriptor's number. */
    if (own->base.backend->registry->options.rescue == WEFT_SWITCH_ON || request->is_exclusive ||
        operation->is_reserved || request->blocks ||
        request->traits & (WEFT__REPLICA | WEFT__BLOCKING | WEFT__SUBSCRIPTION))
        return;

    enum weft__direction direction = weft__is_output(request) ? WEFT__OUTPUT : WEFT__INPUT;
    weft__lock(&original->lock);
    if (weft__handle_is_open(original, operation->generation) &&
        is_in_use_elsewhere(own, request->side) &&
        !(io = find_replica(own, original, direction)).id)
        io = add_replica(original);
    weft__unlock(&original->lock);

    struct weft__handle *replica = weft__handle_find(io);
    if (replica) {
        operation->handle = replica;
        operation->generation = weft__generation_of(io);
        request->side = &weft__posix_handle_of(replica)->sides[direction];
        request->traits |= WEFT__REPLICA;
    }
}
