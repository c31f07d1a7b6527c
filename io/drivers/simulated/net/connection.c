/* Moving positions between two ends, and what happens when packets are lost. */
#include "io/drivers/simulated/net/connection.h"

#include <stdlib.h>

/* These are Linux's. */
#define FIRST_RETRY WEFT_MS(200)
#define FIRST_HANDSHAKE_RETRY WEFT_SECONDS(1)
#define LONGEST_RETRY WEFT_SECONDS(120)

enum {
    MOST_RETRIES = 15,
    MOST_HANDSHAKE_RETRIES = 6,
    SMALLEST_RING = 256,
    WORTHWHILE_PACKET = 1460,
    LARGEST_PACKET = 16 * 1024,
};

/* What an event of a connection stands for. Any lower value is a packet's position. */
#define HANDSHAKE (UINT64_MAX - 3)
#define RESET (UINT64_MAX - 2)
#define RETRY_TIMER (UINT64_MAX - 1)
#define KEEP_ALIVE_TIMER UINT64_MAX

static void handle(struct end *end, uint64_t value);

static bool is_gone(const struct end *end)
{
    return end->is_reset || end->crashes != end->machine->crashes;
}

static void release(struct connection *connection)
{
    if (--connection->references > 0)
        return;
    free(connection->ends[0].ring);
    free(connection->ends[1].ring);
    free(connection);
}

static void fire(struct weft__world *world, const struct event *event)
{
    struct end *end = event->subject;

    (void)world;
    handle(end, event->value);
    release(end->connection);
}

static void schedule(struct end *end, int64_t time, uint64_t value)
{
    end->connection->references += weft__sim_schedule(
        end->machine->world,
        (struct event){.time = time, .fire = fire, .subject = end, .value = value});
}

static void send_packet(struct end *end, uint64_t value, size_t size)
{
    struct route *route = weft__sim_route(end->machine, end->peer->machine);

    if (!end->connection->is_tcp || weft__sim_is_instant(route)) {
        handle(end, value);
        return;
    }

    int64_t arrival = weft__sim_travel(end->machine->world, route, size);
    if (arrival > end->last_arrival)
        end->last_arrival = arrival;
    schedule(end, value == RESET ? end->last_arrival : arrival, value);
}

static void note_loss(struct end *end)
{
    int64_t pause = (end->is_established ? FIRST_RETRY : FIRST_HANDSHAKE_RETRY) << end->retries;

    end->has_lost_packet = true;
    if (end->has_retry_timer || is_gone(end))
        return;
    end->has_retry_timer = true;
    schedule(end, end->machine->world->now + (pause < LONGEST_RETRY ? pause : LONGEST_RETRY),
             RETRY_TIMER);
}

void weft__sim_reset_end(struct end *end, int error)
{
    if (end->is_reset)
        return;
    end->is_reset = true;
    end->error = error;
    weft__sim_mark_changed(end->object);
}

/* An end that waits for room has no packet on its way. Linux would go on probing the window, which
 * here would hide a deadlock, so the probes begin only once they would find the peer gone. */
static void probe_window(struct end *end)
{
    if (end->sent < end->written && is_gone(end->peer) && end->connection->is_tcp)
        note_loss(end);
}

static void time_out(struct end *end)
{
    weft__sim_reset_end(end, -ETIMEDOUT);
    probe_window(end->peer);
}

static bool gets_through(const struct end *from)
{
    return !from->connection->is_tcp || weft__sim_gets_through(from->machine, from->peer->machine);
}

static void on_reset(struct end *from)
{
    struct end *to = from->peer;

    if (!gets_through(from))
        return;
    weft__sim_reset_end(to, !to->is_established             ? -ECONNREFUSED
                            : weft__sim_input_has_ended(to) ? -EPIPE
                                                            : -ECONNRESET);
}

/* The reset may be lost too, so the sender tries again. */
static void refuse(struct end *from)
{
    from->peer->is_reset = true;
    send_packet(from->peer, RESET, 0);
    note_loss(from);
}

static void acknowledge(struct end *from)
{
    if (weft__sim_is_blocked(from->peer->machine, from->machine)) {
        note_loss(from);
        return;
    }

    bool was_full = weft__sim_output_room(from) == 0;

    from->retries = 0;
    from->last_heard = from->machine->world->now;
    from->acknowledged = from->arrived;
    from->has_lost_packet &= from->acknowledged < from->sent;
    if (was_full)
        weft__sim_mark_changed(from->object);
}

static void on_packet(struct end *from, uint64_t position)
{
    struct end *to = from->peer;
    bool has_new_bytes = position > from->arrived && from->arrived < from->written;

    if (!gets_through(from)) {
        note_loss(from);
        /* A client whose answer is lost sends its handshake again. */
        if (!to->is_established)
            note_loss(to);
    } else if (is_gone(to) || (to->is_closed && has_new_bytes)) {
        refuse(from);
    } else {
        if (position > from->arrived)
            from->arrived = position;
        to->is_established = true;
        to->last_heard = to->machine->world->now;
        weft__sim_mark_changed(to->object);
        if (from->connection->is_tcp)
            acknowledge(from);
    }
}

static void on_handshake(struct end *client)
{
    struct connection *connection = client->connection;
    struct end *server = client->peer;
    bool is_refused = false;

    if (is_gone(client) || client->is_established)
        return;
    if (!gets_through(client) || weft__sim_is_blocked(server->machine, client->machine)) {
        note_loss(client);
    } else if (server->is_established || server->is_reset) {
        send_packet(server, is_gone(server) ? RESET : server->sent, 0);
        note_loss(client);
    } else if (connection->offer(server, &is_refused)) {
        server->crashes = server->machine->crashes;
        server->is_established = true;
        connection->references++;
        client->retries = 0;
        send_packet(server, 0, 0);
    } else if (is_refused) {
        refuse(client);
    } else {
        note_loss(client);
    }
}

static void on_retry_timer(struct end *end)
{
    end->has_retry_timer = false;
    if (is_gone(end) || !end->has_lost_packet)
        return;
    if (++end->retries > (end->is_established ? MOST_RETRIES : MOST_HANDSHAKE_RETRIES))
        time_out(end);
    else
        send_packet(end, end->is_established ? end->sent : HANDSHAKE, 0);
}

static void plan_probe(struct end *end, int64_t time)
{
    end->next_probe = time;
    schedule(end, time, KEEP_ALIVE_TIMER);
}

void weft__sim_set_keep_alive(struct end *end, struct keep_alive keep_alive)
{
    int64_t now = end->machine->world->now;

    if (!end->connection->is_tcp || memcmp(&keep_alive, &end->keep_alive, sizeof keep_alive) == 0)
        return;
    end->keep_alive = keep_alive;
    end->last_heard = now;
    end->next_probe = WEFT__NEVER;
    if (keep_alive.idle > 0)
        plan_probe(end, now + keep_alive.idle);
}

/* Like an acknowledgement, a probe takes no time. */
static void probe(struct end *end)
{
    if (!gets_through(end))
        return;
    if (is_gone(end->peer))
        send_packet(end->peer, RESET, 0);
    else if (!weft__sim_is_blocked(end->peer->machine, end->machine))
        end->last_heard = end->machine->world->now;
}

static void on_keep_alive_timer(struct end *end)
{
    const struct keep_alive *keep_alive = &end->keep_alive;
    int64_t now = end->machine->world->now;

    if (is_gone(end) || end->is_closed || now != end->next_probe)
        return;
    if (now >= end->last_heard + keep_alive->idle && end->is_established && !end->has_lost_packet) {
        if (now >= end->last_heard + keep_alive->idle + keep_alive->probes * keep_alive->interval) {
            time_out(end);
            return;
        }
        probe(end);
    }

    int64_t due = end->last_heard + keep_alive->idle;
    plan_probe(end, due > now ? due : now + keep_alive->interval);
}

static void handle(struct end *end, uint64_t value)
{
    if (value < HANDSHAKE)
        on_packet(end, value);
    else if (value == HANDSHAKE)
        on_handshake(end);
    else if (value == RESET)
        on_reset(end);
    else if (value == RETRY_TIMER)
        on_retry_timer(end);
    else
        on_keep_alive_timer(end);
}

struct connection *weft__sim_connection_create(struct weft__machine *client,
                                               struct weft__machine *server, bool is_tcp)
{
    struct connection *connection = calloc(1, sizeof *connection);

    if (!connection)
        return NULL;
    connection->is_tcp = is_tcp;
    connection->references = 1;
    for (int side = 0; side < 2; side++) {
        struct weft__machine *machine = side ? server : client;

        connection->ends[side] = (struct end){.connection = connection,
                                              .peer = &connection->ends[!side],
                                              .machine = machine,
                                              .crashes = machine->crashes};
    }
    return connection;
}

void weft__sim_join_ends(struct connection *connection)
{
    connection->ends[0].is_established = connection->ends[1].is_established = true;
    connection->references++;
}

void weft__sim_begin_handshake(struct connection *connection)
{
    send_packet(&connection->ends[0], HANDSHAKE, 0);
}

void weft__sim_transmit(struct end *end)
{
    uint64_t limit = end->connection->is_tcp ? end->read + end->peer->receive_buffer : UINT64_MAX;
    uint64_t last = limit >= end->written ? end->written + end->has_ended_output : limit;

    /* A window that is nearly shut would be used up in many tiny packets. */
    if (last < end->written && last < end->sent + WORTHWHILE_PACKET && end->sent > end->read)
        last = end->sent;
    while (end->sent < last && !is_gone(end)) {
        size_t size = weft__sim_smaller(last - end->sent, LARGEST_PACKET);

        end->sent += size;
        send_packet(end, end->sent, size);
    }
    probe_window(end);
}

void weft__sim_end_output(struct end *end)
{
    end->has_ended_output = true;
    weft__sim_transmit(end);
    weft__sim_mark_changed(end->object);
}

void weft__sim_close_end(struct end *end, bool aborts)
{
    bool has_unread_input = weft__sim_input_size(end) > 0;
    struct end *peer = end->peer;

    end->object = NULL;
    end->is_closed = true;
    if (!end->connection->is_tcp) {
        weft__sim_reset_end(peer, aborts || has_unread_input ? -ECONNRESET : 0);
    } else if (!is_gone(end) && end->is_established && !aborts && !has_unread_input) {
        weft__sim_end_output(end);
    } else {
        if (!is_gone(end) && peer->is_established)
            send_packet(end, RESET, 0);
        end->is_reset = true;
    }
    probe_window(peer);
    release(end->connection);
}

static void copy_into_ring(char *ring, size_t capacity, uint64_t position, const char *data,
                           size_t size)
{
    size_t start = (size_t)position & (capacity - 1);
    size_t first = weft__sim_smaller(size, capacity - start);

    memcpy(ring + start, data, first);
    if (first < size)
        memcpy(ring, data + first, size - first);
}

static bool grow(struct end *end, size_t needed)
{
    size_t capacity = end->capacity ?: SMALLEST_RING;

    while (capacity < needed)
        capacity *= 2;

    char *ring = malloc(capacity);
    if (!ring)
        return false;
    for (uint64_t position = end->read; position < end->written;) {
        size_t start = (size_t)position & (end->capacity - 1);
        size_t size = weft__sim_smaller(end->written - position, end->capacity - start);

        copy_into_ring(ring, capacity, position, end->ring + start, size);
        position += size;
    }
    free(end->ring);
    end->ring = ring;
    end->capacity = capacity;
    return true;
}

bool weft__sim_put(struct end *end, const void *data, size_t size)
{
    size_t needed = (size_t)(end->written - end->read) + size;

    if (size == 0)
        return true;
    if (needed > end->capacity && !grow(end, needed))
        return false;
    copy_into_ring(end->ring, end->capacity, end->written, data, size);
    end->written += size;
    return true;
}

const char *weft__sim_peek(const struct end *end, size_t *size)
{
    const struct end *peer = end->peer;
    size_t start = (size_t)peer->read & (peer->capacity - 1);

    *size = weft__sim_smaller(*size, peer->capacity - start);
    return peer->ring + start;
}

void weft__sim_consume(struct end *end, size_t size)
{
    struct end *peer = end->peer;

    peer->read += size;
    if (!end->connection->is_tcp)
        weft__sim_mark_changed(peer->object);
    else if (peer->sent < peer->written + peer->has_ended_output)
        weft__sim_transmit(peer);
}
