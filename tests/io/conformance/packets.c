/* Datagrams with their details, and what the system says of the network. */
#include "io/conformance/steps.h"

#include <net/if.h>
#include <string.h>
#include <weft/network.h>

static weft_address address_of(const char *host, int port)
{
    weft_address address;

    CHECK_EQ(weft_address_ip(&address, host, (unsigned)port), 0);
    return address;
}

/* A server on a wildcard must answer from the address that was asked, or a connected client would
 * drop the answer. `seen` is that address as the server sees it. */
WEFT_ASYNC(void, ask_and_answer,
           ((const char *, wildcard), (const char *, client), (const char *, asked),
            (const char *, seen)),
           (weft_socket server, asker; weft_address address; weft_packet packet; char byte;
            int port;))
{
    WEFT_BEGIN;
    self->address = address_of(self->client, 0);
    if (weft_udp_open(&self->asker, &self->address) < 0)
        WEFT_RETURN(); /* This host has no IPv6. */
    self->address = address_of(self->wildcard, 0);
    if (weft_udp_open(&self->server, &self->address) == -EAFNOSUPPORT)
        WEFT_RETURN();
    CHECK_EQ(weft_udp_enable(self->server, WEFT_UDP_ADDRESSES | WEFT_UDP_TRAFFIC_CLASS), 0);
    CHECK_EQ(weft_udp_enable(self->asker, WEFT_UDP_TRAFFIC_CLASS), 0);
    CHECK_EQ(weft_socket_address(self->server, &self->address), 0);
    self->address = address_of(self->asked, weft_address_port(&self->address));
    CHECK_EQ(weft_udp_connect(self->asker, &self->address), 0);
    self->packet = (weft_packet){"?", 1, .traffic_class = 0xb8 | WEFT_ECN_ECT_1};
    CHECK_AWAIT(weft_send_packets(self->asker, &self->packet, 1), 1);

    self->packet = (weft_packet){&self->byte, .capacity = 1};
    CHECK_AWAIT(weft_recv_packets(self->server, &self->packet, 1), 1);
    self->address = address_of(self->seen, 0);
    CHECK(weft_address_equal(&self->packet.destination, &self->address));
    CHECK(weft_address_equal(&self->packet.local, &self->address));
    CHECK(self->packet.interface > 0);
    CHECK_EQ(self->packet.traffic_class, 0xb8 | WEFT_ECN_ECT_1);
    self->packet.traffic_class = WEFT_ECN_CE;
    CHECK_AWAIT(weft_send_packets(self->server, &self->packet, 1), 1);

    self->packet.traffic_class = 0;
    CHECK_AWAIT(weft_recv_packets(self->asker, &self->packet, 1), 1);
    CHECK(self->byte == '?' && self->packet.traffic_class == WEFT_ECN_CE);
    CHECK(self->packet.local.length == 0 && self->packet.interface == 0);
    WEFT_RETURN();
}

RUN_AS_CASE(packets, an_ipv4_answer_comes_from_the_address_that_was_asked,
            ask_and_answer("0.0.0.0", "127.0.0.1", "127.0.0.5", "127.0.0.5"))
RUN_AS_CASE(packets, a_dual_socket_shows_and_takes_mapped_addresses,
            ask_and_answer("::", "127.0.0.1", "127.0.0.5", "::ffff:127.0.0.5"))
RUN_AS_CASE(packets, ipv6_carries_the_same_details, ask_and_answer("::", "::1", "::1", "::1"))

CASE(packets, a_broadcast_is_answered_from_an_address_of_the_host,
     (weft_socket server, asker; weft_address address; weft_packet packet; char byte;))
{
    WEFT_BEGIN;
    self->address = address_of("0.0.0.0", 0);
    CHECK_EQ(weft_udp_open(&self->server, &self->address), 0);
    CHECK_EQ(weft_udp_open(&self->asker, &self->address, .broadcast = true), 0);
    CHECK_EQ(weft_udp_enable(self->server, WEFT_UDP_ADDRESSES), 0);
    CHECK_EQ(weft_socket_address(self->server, &self->address), 0);
    self->address = address_of("127.255.255.255", weft_address_port(&self->address));
    CHECK_AWAIT(weft_send_to(self->asker, "ab", 2, &self->address), 2);
    self->packet = (weft_packet){&self->byte, .capacity = 1};
    CHECK_AWAIT(weft_recv_packets(self->server, &self->packet, 1), 1);
    CHECK(self->packet.is_truncated && self->packet.length == 1);
    CHECK_EQ(ntohl(self->packet.destination.v4.sin_addr.s_addr), 0x7fffffff);
    CHECK_EQ(ntohl(self->packet.local.v4.sin_addr.s_addr), INADDR_LOOPBACK);
    WEFT_RETURN();
}

enum {
    SEGMENT = 1000,
    TOTAL = 3500
};

/* With coalescing, the system may join any neighbours, but must say where they part. */
CASE(packets, segments_keep_their_bounds_whether_or_not_they_arrive_together,
     (weft_socket from, to; weft_address address; weft_packet packet; char data[TOTAL];
      size_t received; int joins;))
{
    WEFT_BEGIN;
    self->from = open_udp(&self->address);
    self->to = open_udp(&self->address);
    for (self->joins = 0; self->joins < 2; self->joins++) {
        CHECK_EQ(weft_udp_enable(self->to, self->joins ? WEFT_UDP_COALESCING : 0), 0);
        make_sample(self->data, TOTAL, 0);
        self->packet =
            (weft_packet){self->data, TOTAL, .peer = self->address, .segment_size = SEGMENT};
        CHECK_AWAIT(weft_send_packets(self->from, &self->packet, 1), 1);
        for (self->received = 0; self->received < TOTAL; self->received += self->packet.length) {
            self->packet = (weft_packet){self->data, .capacity = TOTAL};
            CHECK_AWAIT(weft_recv_packets(self->to, &self->packet, 1), 1);
            CHECK(is_sample(self->data, self->packet.length, self->received));
            CHECK_EQ(self->received % SEGMENT, 0);
            CHECK(self->packet.length <= SEGMENT ||
                  (self->joins && self->packet.segment_size == SEGMENT));
        }
    }
    WEFT_RETURN();
}

CASE(packets, a_batch_stops_before_a_bad_packet,
     (weft_socket socket; weft_address address; weft_packet packets[2];))
{
    WEFT_BEGIN;
    self->socket = open_udp(&self->address);
    self->packets[0] = self->packets[1] = (weft_packet){"x", 1, .peer = self->address};
    self->packets[1].reserved[1] = 1;
    CHECK_AWAIT(weft_send_packets(self->socket, self->packets, 2), 1);
    CHECK_AWAIT(weft_send_packets(self->socket, self->packets + 1, 1), -EINVAL);
    CHECK_AWAIT(weft_send_packets(self->socket, self->packets, 0), -EINVAL);
    CHECK_AWAIT(weft_recv_packets(self->socket, self->packets, 0), -EINVAL);
    CHECK_EQ(weft_udp_enable(self->socket, 8), -EINVAL);
    WEFT_RETURN();
}

CASE(packets, a_disconnected_socket_keeps_its_port_and_hears_anyone,
     (weft_socket socket, stranger; weft_address own, other, after; struct connection stream;
      char byte;))
{
    WEFT_BEGIN;
    self->socket = open_udp(&self->own);
    self->stranger = open_udp(&self->other);
    CHECK_EQ(weft_udp_connect(self->socket, &self->own), 0);
    CHECK_EQ(weft_udp_disconnect(self->socket), 0);
    CHECK_EQ(weft_socket_peer_address(self->socket, &self->after), -ENOTCONN);
    CHECK_EQ(weft_socket_address(self->socket, &self->after), 0);
    CHECK(weft_address_equal(&self->own, &self->after));
    CHECK_AWAIT(weft_send_to(self->stranger, "x", 1, &self->own), 1);
    CHECK_AWAIT(weft_recv(self->socket, &self->byte, 1), 1);
    WEFT_AWAIT(open_connection(&self->stream));
    CHECK_EQ(weft_udp_disconnect(self->stream.ours), -EOPNOTSUPP);
    WEFT_RETURN();
}

CASE(network, the_interfaces_include_loopback,
     (weft_interface * list; weft_address wanted; int count, found;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->count, weft_interfaces(NULL, 0));
    CHECK(self->count > 0);
    self->list = calloc((size_t)self->count, sizeof *self->list);
    WEFT_AWAIT(self->found, weft_interfaces(self->list, (size_t)self->count));
    CHECK(self->found > 0);
    self->wanted = address_of("127.0.0.1", 0);
    for (self->found = 0; !weft_address_equal(&self->list[self->found].address, &self->wanted);)
        CHECK(++self->found < self->count);

    const weft_interface *loopback = &self->list[self->found];
    CHECK(loopback->flags & IFF_LOOPBACK && loopback->flags & IFF_UP);
    CHECK(loopback->index > 0 && loopback->name[0] && loopback->prefix_length == 8);
    free(self->list);
    WEFT_RETURN();
}

/* Every host's own table has this address, so no query leaves it. */
CASE(network, loopback_has_a_name,
     (weft_address address; char name[WEFT_HOST_NAME_SIZE]; int length;))
{
    WEFT_BEGIN;
    self->address = address_of("127.0.0.1", 80);
    WEFT_AWAIT(self->length, weft_reverse_lookup(&self->address, self->name, sizeof self->name));
    CHECK(self->length > 0 && strlen(self->name) == (size_t)self->length);
    CHECK(weft_address_ip(&(weft_address){0}, self->name, 0) < 0);
    CHECK_AWAIT(weft_reverse_lookup(&self->address, self->name, (size_t)self->length), -ERANGE);
    CHECK_EQ(weft_address_unix(&self->address, "@here"), 0);
    CHECK_AWAIT(weft_reverse_lookup(&self->address, self->name, sizeof self->name), -EAFNOSUPPORT);
    WEFT_RETURN();
}
