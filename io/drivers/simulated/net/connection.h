/* The bytes between two ends: a TCP connection, a Unix one or a pipe.
 *
 * Each end keeps its output in a ring until the peer's program has read it, so a packet carries
 * only the position that the output has reached. The end of the output takes one position of its
 * own. A position passes these marks in order:
 *
 *     written >= sent >= arrived >= acknowledged,   and   arrived >= read
 *
 * The peer's receive buffer bounds `sent - read`, and the send buffer bounds
 * `written - acknowledged`. Acknowledgements take no time, but a blocked route loses them. An end
 * that has lost a packet sends its position again at growing intervals, and at last gives up. */
#pragma once

#include "io/drivers/simulated/net/routes.h"
#include "io/drivers/simulated/object.h"

struct keep_alive {
    int64_t idle; /* before the first probe, or 0 for none */
    int64_t interval, probes;
};

struct end {
    struct connection *connection;
    struct end *peer;
    struct weft__machine *machine;
    struct object *object; /* NULL before it is accepted, and after it is closed */
    uint32_t crashes;      /* its machine's, when it was made */

    bool is_established, has_ended_output, has_ended_input, is_closed;
    bool is_reset; /* the connection is over */
    int error;     /* for the next operation to take */

    char *ring;
    size_t capacity; /* a power of two */
    uint64_t written, sent, arrived, acknowledged, read;
    size_t send_buffer, receive_buffer;

    int64_t last_arrival; /* of its packets, which a reset must not overtake */
    bool has_lost_packet, has_retry_timer;
    unsigned retries;
    struct keep_alive keep_alive;
    int64_t last_heard; /* from the peer */
    int64_t next_probe; /* a timer for any other instant is stale */

    struct endpoint endpoint;
    struct weft__list in_backlog;
};

struct connection {
    struct end ends[2]; /* the client's, and the server's */
    bool is_tcp;
    unsigned references; /* one for each end that is open, and one for each event */
    /* Offers the server's end to its machine, and says whether a listener has taken it. It sets
     * `*is_refused` if nobody listens. */
    bool (*offer)(struct end *server, bool *is_refused);
};

/* Makes a connection whose client is open. Gives NULL without memory. */
struct connection *weft__sim_connection_create(struct weft__machine *client,
                                               struct weft__machine *server, bool is_tcp);

/* Establishes both ends at once, and opens the server's. */
void weft__sim_join_ends(struct connection *connection);

/* Begins TCP's handshake. Afterwards the client becomes established or reset. */
void weft__sim_begin_handshake(struct connection *connection);

/* Closes an open end. `aborts` resets the connection even if all input has been read. */
void weft__sim_close_end(struct end *end, bool aborts);

/* Ends the connection for this end alone, with an error for its next operation. */
void weft__sim_reset_end(struct end *end, int error);

void weft__sim_end_output(struct end *end);
void weft__sim_set_keep_alive(struct end *end, struct keep_alive keep_alive);

static inline bool weft__sim_input_has_ended(const struct end *end)
{
    return end->peer->arrived > end->peer->written;
}

static inline size_t weft__sim_input_size(const struct end *end)
{
    const struct end *peer = end->peer;

    return (size_t)(peer->arrived - peer->read) - weft__sim_input_has_ended(end);
}

static inline size_t weft__sim_output_room(const struct end *end)
{
    uint64_t gone = end->connection->is_tcp ? end->acknowledged : end->read;

    return gone + end->send_buffer > end->written ? (size_t)(gone + end->send_buffer - end->written)
                                                  : 0;
}

/* Appends to the output, or returns false without memory. weft__sim_transmit is due afterwards. */
bool weft__sim_put(struct end *end, const void *data, size_t size);

/* Sends what the peer has room for. */
void weft__sim_transmit(struct end *end);

/* Gives the first bytes of the input that lie together, and sets `*size` to at most that many. */
const char *weft__sim_peek(const struct end *end, size_t *size);

/* Discards the first `size` bytes of the input, which makes room for the peer. */
void weft__sim_consume(struct end *end, size_t size);
