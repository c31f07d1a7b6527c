/* Receiving, sending and copying, any of which the route's settings may cut short. */
#include "io/drivers/simulated/net/transfers.h"

#include "io/drivers/simulated/disk/files.h"
#include "io/drivers/simulated/memory.h"

static size_t maybe_shorten(const struct end *end, size_t size)
{
    struct weft__world *world = end->machine->world;
    const struct route *route = weft__sim_route(end->machine, end->peer->machine);

    if (size < 2 || !end->connection->is_tcp ||
        !weft__sim_happens(world, route->options.short_transfers))
        return size;
    return 1 + (size_t)weft__sim_draw_up_to(world, size - 2);
}

static int take_error(struct end *end)
{
    int error = end->error;

    end->error = 0;
    return error;
}

/* For an end that has no input. */
static enum outcome await_input(struct end *end, struct weft__operation *operation)
{
    if (weft__sim_input_has_ended(end))
        return weft__sim_finish(operation, 0);
    return end->is_reset || end->has_ended_input ? weft__sim_finish(operation, take_error(end))
                                                 : MUST_WAIT;
}

/* Gives 0 if the end can send. */
static int check_output(struct end *end)
{
    return take_error(end) ?: end->is_reset || end->has_ended_output ? -EPIPE : 0;
}

enum outcome weft__sim_receive(struct end *end, struct weft__operation *operation)
{
    size_t size = weft__sim_smaller(weft__sim_input_size(end), operation->size);
    struct iovec single;
    struct weft__cursor room;

    if (size == 0)
        return await_input(end, operation);
    if (!weft__sim_room_of(operation, &single, &room))
        return weft__sim_finish(operation, -ENOMEM);
    if (operation->opcode == WEFT__OP_RECEIVE_PARTS && operation->source)
        *operation->source = (weft_address){0};
    size = maybe_shorten(end, size);
    for (size_t left = size, run; (run = left) > 0; left -= run) {
        const char *data = weft__sim_peek(end, &run);

        weft__sim_scatter(&room, data, run);
        weft__sim_consume(end, run);
    }
    return weft__sim_finish(operation, (ssize_t)size);
}

static bool sends_all(const struct weft__operation *operation)
{
    return (operation->opcode >= WEFT__OP_SEND_ALL && operation->opcode <= WEFT__OP_SEND_PARTS) ||
           operation->opcode == WEFT__OP_WRITE_ALL;
}

/* Moves `size` more of the operation's bytes to the output. */
static bool put(struct end *end, struct weft__operation *operation, size_t size)
{
    struct weft__cursor *parts = &operation->parts;

    if (operation->opcode != WEFT__OP_SEND_PARTS) {
        if (!weft__sim_put(end, (const char *)operation->data + operation->moved, size))
            return false;
        operation->moved += size;
        return true;
    }
    for (size_t run; size > 0; size -= run) {
        run = weft__sim_smaller(parts->next->iov_len - parts->used, size);
        if (!weft__sim_put(end, (const char *)parts->next->iov_base + parts->used, run))
            return false;
        weft__cursor_advance(parts, run);
        operation->moved += run;
    }
    return true;
}

/* Each short piece of a send that goes on is a packet of its own, so the peer may see it alone. */
enum outcome weft__sim_send(struct end *end, struct weft__operation *operation)
{
    do {
        size_t size =
            weft__sim_smaller(weft__sim_output_room(end), operation->size - operation->moved);
        int status = check_output(end);

        if (status < 0 || operation->size == 0)
            return weft__sim_finish(operation, status);
        if (size == 0)
            return MUST_WAIT;

        bool has_memory = put(end, operation, maybe_shorten(end, size));
        weft__sim_transmit(end);
        if (!has_memory)
            return weft__sim_finish(operation, -ENOMEM);
    } while (sends_all(operation) && operation->moved < operation->size);
    return weft__sim_finish(operation, (ssize_t)operation->moved);
}

enum outcome weft__sim_splice(struct end *from, struct end *to, struct weft__operation *operation)
{
    size_t size = weft__sim_smaller(weft__sim_input_size(from), operation->size);
    int status = check_output(to);

    if (status < 0)
        return weft__sim_finish(operation, status);
    if (size == 0)
        return await_input(from, operation);
    if ((size = weft__sim_smaller(weft__sim_output_room(to), size)) == 0)
        return MUST_WAIT;

    const char *data = weft__sim_peek(from, &size);
    if (!weft__sim_put(to, data, size))
        return weft__sim_finish(operation, -ENOMEM);
    weft__sim_consume(from, size);
    weft__sim_transmit(to);
    return weft__sim_finish(operation, (ssize_t)size);
}

enum outcome weft__sim_send_file(struct end *end, struct object *file,
                                 struct weft__operation *operation)
{
    size_t room = weft__sim_smaller(weft__sim_output_room(end), operation->size);
    int status = check_output(end);
    const char *data;

    if (status < 0)
        return weft__sim_finish(operation, status);

    ssize_t size = weft__sim_view_file(file, operation->copy.offset, room ?: 1, &data);
    if (size <= 0)
        return weft__sim_finish(operation, size);
    if (room == 0)
        return MUST_WAIT;
    if (!weft__sim_put(end, data, (size_t)size))
        return weft__sim_finish(operation, -ENOMEM);
    weft__sim_transmit(end);
    return weft__sim_finish(operation, size);
}
