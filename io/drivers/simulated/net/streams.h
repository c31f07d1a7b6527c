/* Connected sockets and the ends of pipes. */
#pragma once

#include "io/drivers/simulated/net/connection.h"
#include "io/drivers/simulated/net/socket.h"

struct stream {
    struct socket socket;
    struct end *end; /* NULL until a client begins to connect */
    bool can_read, can_write;
    weft_address own_name, peer_name; /* for Unix */
    /* A client's. It makes the end, and returns 0 or a negative errno. */
    int (*connect)(struct stream *stream, const weft_address *destination);
};

/* Gives a stream that has no end yet, or NULL. `options` may be NULL. */
struct stream *weft__sim_stream_create(struct weft__machine *machine, int family,
                                       const weft_socket_options *options);

/* Gives the end the settings that concern it. */
void weft__sim_tune_end(struct end *end, const struct settings *settings);

/* Makes the stream the owner of an open end. */
void weft__sim_attach_end(struct stream *stream, struct end *end);

int weft__sim_open_pair(struct weft__machine *machine, weft_io *io,
                        const struct weft__opening *opening);

/* Resets both ends of each TCP connection that has a socket on `machine`, and its peer on `other`.
 */
void weft__sim_reset_connections(struct weft__machine *machine, const struct weft__machine *other);
