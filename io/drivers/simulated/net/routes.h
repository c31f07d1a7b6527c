/* IP addresses, the machines that own them, and sending a packet from one machine to another.
 * Within the driver every address is IPv6, and an IPv4 one is mapped. */
#pragma once

#include "io/drivers/simulated/world.h"

enum {
    LOOPBACK_INTERFACE = 1,
    NETWORK_INTERFACE = 2,
};

struct endpoint {
    struct in6_addr ip;
    uint16_t port;
};

struct in6_addr weft__sim_map_ipv4(in_addr_t ipv4);

static inline bool weft__sim_is_ipv4(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_V4MAPPED(ip);
}

static inline bool weft__sim_is_same_ip(const struct in6_addr *first, const struct in6_addr *second)
{
    return memcmp(first, second, sizeof *first) == 0;
}

bool weft__sim_is_wildcard(const struct in6_addr *ip);
bool weft__sim_is_loopback(const struct in6_addr *ip);
bool weft__sim_is_broadcast(const struct in6_addr *ip);

/* Says whether it is a broadcast address or a group's. */
bool weft__sim_is_for_many(const struct in6_addr *ip);

/* Reads an address that a socket of `family` was given. Returns 0, -EAFNOSUPPORT or -EINVAL. */
int weft__sim_read_address(const weft_address *address, int family, struct endpoint *endpoint);
weft_address weft__sim_write_address(const struct endpoint *endpoint, int family);

/* Each gives NULL if there is none. To a sender, a loopback address or a wildcard means itself. */
struct weft__machine *weft__sim_owner_of(const struct weft__world *world,
                                         const struct in6_addr *ip);
struct weft__machine *weft__sim_destination_of(struct weft__machine *sender,
                                               const struct in6_addr *ip);

/* Gives the address that the machine sends from when its socket names none. */
struct in6_addr weft__sim_source_for(const struct weft__machine *machine,
                                     const struct in6_addr *destination);

static inline struct route *weft__sim_route(const struct weft__machine *from,
                                            const struct weft__machine *to)
{
    return &from->routes[to->number];
}

/* Says whether a packet arrives within the call that sends it, as on Linux's loopback. */
static inline bool weft__sim_is_instant(const struct route *route)
{
    return route->options.max_delay == 0;
}

/* Puts `size` bytes on the route, and gives the instant at which they arrive. */
int64_t weft__sim_travel(struct weft__world *world, struct route *route, size_t size);

static inline bool weft__sim_is_blocked(const struct weft__machine *from,
                                        const struct weft__machine *to)
{
    return weft__sim_route(from, to)->is_cut || weft__sim_route(from, to)->outages > 0;
}

/* Says whether a packet that arrives now gets through. */
static inline bool weft__sim_gets_through(const struct weft__machine *from,
                                          const struct weft__machine *to)
{
    return to->is_on && !weft__sim_is_blocked(from, to) &&
           !weft__sim_happens(to->world, weft__sim_route(from, to)->options.loss);
}
