/* What scenarios with sockets share. */
#include "faults/scenarios/connections.h"

#include "faults/scenarios/pattern.h"

#include <poll.h>

int listen_on_loopback(weft_socket *listener, weft_address *address)
{
    CHECK_EQ(weft_address_parse(address, "127.0.0.1:0"), 0);

    int status = weft_listen(listener, address);
    return status < 0 ? status : weft_socket_address(*listener, address);
}

WEFT_ASYNC_DEFINE(int, connect_pair, ((weft_socket *, ends), (struct script, script)),
                  (weft_socket listener, client; weft_address address;))
{
    WEFT_BEGIN;
    self->listener = self->client = (weft_socket){{0}};
    WEFT_DEFER {
        hang_up(self->client);
        weft_close(self->listener);
    }
    REQUIRE(listen_on_loopback(&self->listener, &self->address));
    WEFT_TRY(weft_connect(&self->client, &self->address, .keep_alive = WEFT_SECONDS(60)));
    INSIST(weft_accept(self->listener, &self->ends[1]));
    self->ends[0] = self->client;
    self->client = (weft_socket){{0}};
    WEFT_RETURN(0);
}

size_t drain_pattern(const weft_socket ends[2], size_t *received)
{
    int descriptor = weft_descriptor(ends[1]);
    char data[4096];

    shutdown(weft_descriptor(ends[0]), SHUT_WR);
    for (ssize_t count; (count = recv(descriptor, data, sizeof data, 0)) != 0;) {
        if (count > 0)
            check_pattern(data, (size_t)count, received);
        else
            CHECK(errno == EAGAIN && poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1) == 1);
    }
    return *received;
}

void reset_on_close(weft_socket socket)
{
    struct linger at_once = {.l_onoff = 1};

    (void)UNFAULTED(
        weft_socket_set_option(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
}

void hang_up(weft_socket socket)
{
    reset_on_close(socket);
    weft_close(socket);
}

void close_pair(const weft_socket ends[2])
{
    weft_close(ends[0]);
    weft_close(ends[1]);
}
