/* A datagram's way from one UDP socket to the queues of others. */
#pragma once

#include "io/drivers/simulated/net/socket.h"

#define WEFT__SIM_MOST_GROUPS 20

/* It is in an event or in a socket's queue, and never changes. */
struct datagram {
    struct weft__list in_queue;
    struct weft__machine *sender;
    struct endpoint source, destination;
    uint8_t traffic_class;
    size_t size;
    char data[];
};

struct udp {
    struct socket socket;
    struct endpoint peer; /* its port is 0 unless the socket is connected */
    struct weft__list queue;
    size_t queued; /* bytes, with an allowance for each datagram */
    int error;     /* for the next operation to take */
    unsigned features;
    struct in6_addr groups[WEFT__SIM_MOST_GROUPS];
    int group_count;
};

/* Sends `header->size` bytes from `parts`, with the header's addresses. Returns 0 or -ENOMEM. */
int weft__sim_send_datagram(const struct udp *udp, const struct datagram *header,
                            struct weft__cursor *parts);

/* Takes the oldest datagram, for the caller to free, or gives NULL. */
struct datagram *weft__sim_take_datagram(struct udp *udp);

/* Gives the place of a group among the socket's, or -1. */
int weft__sim_find_group(const struct udp *udp, const struct in6_addr *group);
