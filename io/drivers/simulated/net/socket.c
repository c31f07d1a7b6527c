/* Making and binding sockets, and their options. */
#include "io/drivers/simulated/net/socket.h"

#include <netinet/tcp.h>

enum {
    FIRST_FREE_PORT = 32768,
    FREE_PORTS = 28232,
    DEFAULT_BUFFER = 208 * 1024,
    SMALLEST_BUFFER = 2048,
    LARGEST_BUFFER = 64 * 1024 * 1024,
    LONGEST_KEEP_ALIVE = 32767,
};

static const struct {
    int level, name, initial;
} known[SETTING_COUNT] = {
    [KEEPS_ALIVE] = {SOL_SOCKET, SO_KEEPALIVE, 0},
    [KEEP_ALIVE_SECONDS] = {IPPROTO_TCP, TCP_KEEPIDLE, 7200},
    [PROBE_SECONDS] = {IPPROTO_TCP, TCP_KEEPINTVL, 75},
    [PROBE_COUNT] = {IPPROTO_TCP, TCP_KEEPCNT, 9},
    [SEND_BUFFER] = {SOL_SOCKET, SO_SNDBUF, DEFAULT_BUFFER},
    [RECEIVE_BUFFER] = {SOL_SOCKET, SO_RCVBUF, DEFAULT_BUFFER},
    [REUSES_PORT] = {SOL_SOCKET, SO_REUSEPORT, 0},
    [MAY_BROADCAST] = {SOL_SOCKET, SO_BROADCAST, 0},
    [IS_V6_ONLY] = {IPPROTO_IPV6, IPV6_V6ONLY, 0},
    [HAS_NO_DELAY] = {IPPROTO_TCP, TCP_NODELAY, 1},
    [IPV4_LOOPS_BACK] = {IPPROTO_IP, IP_MULTICAST_LOOP, 1},
    [IPV6_LOOPS_BACK] = {IPPROTO_IPV6, IPV6_MULTICAST_LOOP, 1},
    [IPV4_GROUP_HOPS] = {IPPROTO_IP, IP_MULTICAST_TTL, 1},
    [IPV6_GROUP_HOPS] = {IPPROTO_IPV6, IPV6_MULTICAST_HOPS, 1},
    [IPV4_TRAFFIC_CLASS] = {IPPROTO_IP, IP_TOS, 0},
    [IPV6_TRAFFIC_CLASS] = {IPPROTO_IPV6, IPV6_TCLASS, 0},
    {SOL_SOCKET, SO_REUSEADDR, 1},
    {IPPROTO_TCP, TCP_CORK, 0},
    {IPPROTO_TCP, TCP_QUICKACK, 1},
    {IPPROTO_IP, IP_TTL, 64},
    {IPPROTO_IP, IP_MULTICAST_IF, 0},
    {IPPROTO_IPV6, IPV6_MULTICAST_IF, 0},
};

static int clamp(int64_t value, int least, int most)
{
    return value < least ? least : value > most ? most : (int)value;
}

static void set(struct settings *settings, int setting, int64_t value)
{
    if (setting == SEND_BUFFER || setting == RECEIVE_BUFFER)
        value = clamp(value, SMALLEST_BUFFER, LARGEST_BUFFER);
    else if (setting >= KEEP_ALIVE_SECONDS && setting <= PROBE_COUNT)
        value = clamp(value, 1, LONGEST_KEEP_ALIVE);
    settings->values[setting] = (int)value;
}

static void apply(struct settings *settings, const weft_socket_options *options)
{
    if (options->send_buffer)
        set(settings, SEND_BUFFER, options->send_buffer);
    if (options->receive_buffer)
        set(settings, RECEIVE_BUFFER, options->receive_buffer);
    if (options->keep_alive)
        set(settings, KEEP_ALIVE_SECONDS, (options->keep_alive - 1) / WEFT_SECONDS(1) + 1);
    set(settings, KEEPS_ALIVE, options->keep_alive > 0);
    set(settings, HAS_NO_DELAY, !options->nagle);
    set(settings, REUSES_PORT, options->reuse_port);
    set(settings, IS_V6_ONLY, options->v6_only);
    set(settings, MAY_BROADCAST, options->broadcast);
}

struct socket *weft__sim_socket_create(struct weft__machine *machine, enum socket_kind kind,
                                       size_t size, const struct object_methods *methods,
                                       int family, const weft_socket_options *options)
{
    unsigned traits =
        (kind == CONNECTED ? WEFT__STREAM : 0) | (family == AF_UNSPEC ? WEFT__NOT_SOCKET : 0);
    struct object *object = weft__sim_object_create(machine, size, methods, traits);

    if (!object)
        return NULL;

    struct socket *socket = WEFT__CONTAINER(object, struct socket, object);
    socket->kind = kind;
    socket->family = family;
    weft__list_init(&socket->in_port);
    for (int setting = 0; setting < SETTING_COUNT; setting++)
        socket->settings.values[setting] = known[setting].initial;
    if (options)
        apply(&socket->settings, options);
    return socket;
}

int weft__sim_hand_out(struct socket *socket, weft_io *io, int status)
{
    if (status < 0)
        weft_io_close(socket->object.io);
    else
        *io = socket->object.io;
    return status;
}

bool weft__sim_serves(const struct socket *socket, const struct in6_addr *ip)
{
    const struct in6_addr *own = &socket->own.ip;

    if (!weft__sim_is_wildcard(own))
        return weft__sim_is_same_ip(own, ip);
    if (weft__sim_is_ipv4(own))
        return weft__sim_is_ipv4(ip);
    return !weft__sim_is_ipv4(ip) || !socket->settings.values[IS_V6_ONLY];
}

static struct socket *socket_at(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct socket, in_port);
}

/* A port that the machine chooses is never shared. */
static bool is_taken(struct socket *socket, bool is_chosen)
{
    WEFT__LIST_EACH(link, weft__sim_bucket_of(socket->object.machine, socket->own.port)) {
        const struct socket *other = socket_at(link);

        if (other->own.port != socket->own.port ||
            (other->kind == DATAGRAMS) != (socket->kind == DATAGRAMS))
            continue;
        if (is_chosen)
            return true;
        if ((weft__sim_serves(other, &socket->own.ip) ||
             weft__sim_serves(socket, &other->own.ip)) &&
            !(other->settings.values[REUSES_PORT] && socket->settings.values[REUSES_PORT]))
            return true;
    }
    return false;
}

static bool choose_port(struct socket *socket)
{
    struct weft__machine *machine = socket->object.machine;

    for (int tries = 0; tries < FREE_PORTS; tries++) {
        machine->last_port = (machine->last_port + 1) % FREE_PORTS;
        socket->own.port = FIRST_FREE_PORT + machine->last_port;
        if (!is_taken(socket, true))
            return true;
    }
    return false;
}

int weft__sim_bind(struct socket *socket, struct endpoint endpoint)
{
    struct weft__machine *machine = socket->object.machine;

    if (weft__sim_destination_of(machine, &endpoint.ip) != machine &&
        !(socket->kind == DATAGRAMS && weft__sim_is_for_many(&endpoint.ip)))
        return -EADDRNOTAVAIL;
    socket->own = endpoint;
    if (endpoint.port == 0 ? !choose_port(socket) : is_taken(socket, false))
        return endpoint.port == 0 && socket->kind == CONNECTED ? -EADDRNOTAVAIL : -EADDRINUSE;
    weft__list_append(weft__sim_bucket_of(machine, socket->own.port), &socket->in_port);
    return 0;
}

/* Sockets that share a port divide its traffic by the source's port. */
struct socket *weft__sim_find_bound(struct weft__machine *machine, enum socket_kind kind,
                                    const struct endpoint *source,
                                    const struct endpoint *destination,
                                    bool (*takes)(const struct socket *, const struct endpoint *))
{
    struct weft__random choice = {source->port};
    struct socket *found = NULL;
    unsigned candidates = 0;

    WEFT__LIST_EACH(link, weft__sim_bucket_of(machine, destination->port)) {
        struct socket *socket = socket_at(link);

        if (socket->kind == kind && socket->own.port == destination->port &&
            weft__sim_serves(socket, &destination->ip) && (!takes || takes(socket, source)) &&
            weft__random_below(&choice, ++candidates) == 0)
            found = socket;
    }
    return found;
}

int weft__sim_give_option(const struct weft__control *control, const void *value, size_t size)
{
    size = weft__sim_smaller(size, control->option.size);
    if (size > 0)
        memcpy(control->option.value, value, size);
    return (int)size;
}

static int find_setting(const struct weft__control *control)
{
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        if (known[setting].level == control->option.level &&
            known[setting].name == control->option.name)
            return setting;
    }
    return -ENOTSUP;
}

static bool is_socket_option(const struct weft__control *control, int name)
{
    return control->option.level == SOL_SOCKET && control->option.name == name;
}

static int get_option(const struct socket *socket, const struct weft__control *control)
{
    int setting = find_setting(control), value;

    if (is_socket_option(control, SO_LINGER))
        return weft__sim_give_option(control, &socket->settings.linger, sizeof(struct linger));
    if (is_socket_option(control, SO_DOMAIN))
        value = socket->family;
    else if (is_socket_option(control, SO_TYPE))
        value = socket->kind == DATAGRAMS ? SOCK_DGRAM : SOCK_STREAM;
    else if (is_socket_option(control, SO_ACCEPTCONN))
        value = socket->kind == LISTENER;
    else if (setting >= 0)
        value = socket->settings.values[setting];
    else
        return setting;
    return weft__sim_give_option(control, &value, sizeof value);
}

static int set_option(struct socket *socket, const struct weft__control *control)
{
    bool is_linger = is_socket_option(control, SO_LINGER);
    int setting = find_setting(control), value;

    if (setting < 0 && !is_linger)
        return setting;
    if (!control->option.value ||
        control->option.size < (is_linger ? sizeof(struct linger) : sizeof value))
        return -EINVAL;
    if (is_linger) {
        memcpy(&socket->settings.linger, control->option.value, sizeof(struct linger));
    } else {
        memcpy(&value, control->option.value, sizeof value);
        set(&socket->settings, setting, value);
    }
    return 0;
}

int weft__sim_control_socket(struct socket *socket, const struct weft__control *control)
{
    switch (control->kind) {
    case WEFT__GET_OWN_ADDRESS:
        *control->address = weft__sim_write_address(&socket->own, socket->family);
        return 0;
    case WEFT__GET_OPTION:
        return get_option(socket, control);
    case WEFT__SET_OPTION:
        return set_option(socket, control);
    case WEFT__GET_PEER_ADDRESS:
    case WEFT__SHUT_DOWN:
        return -ENOTCONN;
    case WEFT__MEASURE_PIPE:
        return -EINVAL;
    default:
        return -EOPNOTSUPP;
    }
}
