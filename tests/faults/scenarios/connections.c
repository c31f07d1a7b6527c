/* The plain functions that scenarios with sockets share. */
#include "faults/scenarios/connections.h"

#include "faults/scenarios/pattern.h"

#include <poll.h>

int listen_on_loopback(weft_socket *listener, weft_address *address)
{
    CHECK_EQ(weft_address_parse(address, "127.0.0.1:0"), 0);

    int status = weft_listen(listener, address);
    return status < 0 ? status : weft_socket_address(*listener, address);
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

void hang_up(weft_socket socket)
{
    struct linger at_once = {.l_onoff = 1};

    (void)UNFAULTED(
        weft_socket_set_option(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
    weft_close(socket);
}

void close_pair(const weft_socket ends[2])
{
    weft_close(ends[0]);
    weft_close(ends[1]);
}
