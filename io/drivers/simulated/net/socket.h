/* What the three kinds of socket share: their settings, their addresses and the table of ports. */
#pragma once

#include "io/drivers/simulated/net/routes.h"
#include "io/drivers/simulated/object.h"

/* The options that are one `int`. Most of them only read back what was set. */
enum setting {
    KEEPS_ALIVE,
    KEEP_ALIVE_SECONDS,
    PROBE_SECONDS,
    PROBE_COUNT,
    SEND_BUFFER,
    RECEIVE_BUFFER,
    REUSES_PORT,
    MAY_BROADCAST,
    IS_V6_ONLY,
    HAS_NO_DELAY,
    IPV4_LOOPS_BACK,
    IPV6_LOOPS_BACK,
    IPV4_GROUP_HOPS,
    IPV6_GROUP_HOPS,
    IPV4_TRAFFIC_CLASS,
    IPV6_TRAFFIC_CLASS,
    SETTING_COUNT = IPV6_TRAFFIC_CLASS + 7
};

struct settings {
    int values[SETTING_COUNT];
    struct linger linger;
};

enum socket_kind {
    LISTENER,
    CONNECTED,
    DATAGRAMS
};

/* The start of each kind. */
struct socket {
    struct object object;
    enum socket_kind kind;
    int family; /* AF_UNSPEC for a pipe */
    struct settings settings;
    struct endpoint own; /* for IP */
    struct weft__list in_port;
};

/* Makes a zeroed socket of `size` bytes, with the family and the options of `opening`, or NULL. */
struct socket *weft__sim_socket_create(struct weft__machine *machine, enum socket_kind kind,
                                       size_t size, const struct object_methods *methods,
                                       int family, const weft_socket_options *options);

/* Gives the socket to its caller, or closes it after an error. Returns `status`. */
int weft__sim_hand_out(struct socket *socket, weft_io *io, int status);

/* Binds an IP socket, to a free port if `endpoint` has 0. Returns 0 or a negative errno. */
int weft__sim_bind(struct socket *socket, struct endpoint endpoint);

/* Says whether what is sent to `ip` is for this socket, if the port is right. */
bool weft__sim_serves(const struct socket *socket, const struct in6_addr *ip);

static inline struct weft__list *weft__sim_bucket_of(struct weft__machine *machine, uint16_t port)
{
    return &machine->ports[port % WEFT__SIM_PORT_BUCKETS];
}

/* Finds the listener or the UDP socket for what `source` sends to `destination`, or gives NULL.
 * `takes` may be NULL, or rule sockets out. */
struct socket *weft__sim_find_bound(struct weft__machine *machine, enum socket_kind kind,
                                    const struct endpoint *source,
                                    const struct endpoint *destination,
                                    bool (*takes)(const struct socket *, const struct endpoint *));

/* Copies an option's value out, as getsockopt does, and gives its size. */
int weft__sim_give_option(const struct weft__control *control, const void *value, size_t size);

/* Answers the requests that every kind treats alike. */
int weft__sim_control_socket(struct socket *socket, const struct weft__control *control);
