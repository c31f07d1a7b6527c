/* Scenarios of datagrams with details, of interfaces and of reverse look-up. */
#include "faults/scenarios/scenario.h"

#include <netdb.h>
#include <weft/network.h>

WEFT_ASYNC_DEFINE(int, packets, ((struct script, script)),
                  (weft_socket socket; weft_address address; weft_packet packet; char byte;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_address_parse(&self->address, "127.0.0.1:0"), 0);
    REQUIRE(weft_udp_open(&self->socket, &self->address));
    WEFT_DEFER {
        weft_close(self->socket);
    }
    REQUIRE(weft_socket_address(self->socket, &self->address));
    REQUIRE(weft_udp_enable(self->socket, WEFT_UDP_ADDRESSES | WEFT_UDP_TRAFFIC_CLASS));
    REQUIRE(weft_udp_connect(self->socket, &self->address));
    self->packet = (weft_packet){"x", 1, .local = self->address, .traffic_class = WEFT_ECN_ECT_0};
    INSIST(weft_send_packets(self->socket, &self->packet, 1));
    self->packet = (weft_packet){&self->byte, .capacity = 1};
    INSIST(weft_recv_packets(self->socket, &self->packet, 1));
    CHECK(self->byte == 'x' && self->packet.traffic_class == WEFT_ECN_ECT_0);

    /* Another scenario may take the port in the moment that it is free. */
    int status = weft_udp_disconnect(self->socket);
    WEFT_RETURN(status == -EADDRINUSE ? 0 : status);
}

/* This replaces the system's resolver, as datagrams.c does for the other direction. */
__attribute__((weak)) int getnameinfo(const struct sockaddr *address, socklen_t length, char *name,
                                      socklen_t size, char *service, socklen_t service_size,
                                      int flags)
{
    (void)address, (void)length, (void)service, (void)service_size, (void)flags;
    return snprintf(name, size, "here") < (int)size ? 0 : EAI_OVERFLOW;
}

WEFT_ASYNC_DEFINE(int, interfaces, ((struct script, script)),
                  (weft_interface first; weft_address address; char name[8]; int result;))
{
    WEFT_BEGIN;
    INSIST(weft_interfaces(&self->first, 1));
    CHECK(self->first.index > 0);
    CHECK_EQ(weft_address_parse(&self->address, "127.0.0.1:0"), 0);
    WEFT_AWAIT(self->result, weft_reverse_lookup(&self->address, self->name, sizeof self->name));
    /* In a crowd, the resolver's queue may be full. */
    REQUIRE(self->result == -EAGAIN && self->script.is_crowded ? 0 : self->result);
    CHECK(self->result < 0 || strcmp(self->name, "here") == 0);
    WEFT_RETURN(0);
}
