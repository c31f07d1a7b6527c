/* Listening, connecting, and the life of a port. */
#include "io/conformance/steps.h"

#include <netinet/tcp.h>

static int option_of(weft_socket socket, int level, int name)
{
    int value = -1;

    CHECK_EQ(weft_socket_get_option(socket, level, name, &value, sizeof value), sizeof value);
    return value;
}

CASE(connecting, both_ends_agree_on_their_addresses,
     (weft_address address, own, seen; weft_socket listener, client, server;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    CHECK(weft_address_port(&self->address) > 0);
    CHECK_EQ(weft_socket_peer_address(self->listener, &self->seen), -ENOTCONN);
    CHECK_AWAIT(weft_connect(&self->client, &self->address, .source = private_address()), 0);
    CHECK_AWAIT(weft_accept(self->listener, &self->server), 0);
    CHECK_EQ(weft_socket_peer_address(self->client, &self->seen), 0);
    CHECK(weft_address_equal(&self->seen, &self->address));
    CHECK_EQ(weft_socket_address(self->client, &self->own), 0);
    CHECK_EQ(weft_socket_peer_address(self->server, &self->seen), 0);
    CHECK(weft_address_equal(&self->seen, &self->own));
    CHECK_EQ(self->own.v4.sin_addr.s_addr, self->address.v4.sin_addr.s_addr);
    WEFT_RETURN();
}

CASE(connecting, a_connection_inherits_the_options_of_its_listener,
     (weft_address address; weft_socket listener, client, server;))
{
    WEFT_BEGIN;
    self->address = private_address();
    CHECK_EQ(weft_listen(&self->listener, &self->address, .keep_alive = WEFT_SECONDS(9)), 0);
    CHECK_EQ(weft_socket_address(self->listener, &self->address), 0);
    CHECK_AWAIT(weft_connect(&self->client, &self->address, .nagle = true), 0);
    CHECK_AWAIT(weft_accept(self->listener, &self->server), 0);
    CHECK(option_of(self->server, SOL_SOCKET, SO_KEEPALIVE));
    CHECK(option_of(self->server, IPPROTO_TCP, TCP_NODELAY));
    CHECK(!option_of(self->client, SOL_SOCKET, SO_KEEPALIVE));
    CHECK(!option_of(self->client, IPPROTO_TCP, TCP_NODELAY));
    WEFT_RETURN();
}

CASE(connecting, a_port_is_shared_only_by_those_that_ask,
     (weft_address address; weft_socket first, second;))
{
    WEFT_BEGIN;
    self->address = private_address();
    CHECK_EQ(weft_listen(&self->first, &self->address, .reuse_port = true), 0);
    CHECK_EQ(weft_socket_address(self->first, &self->address), 0);
    CHECK_EQ(weft_listen(&self->second, &self->address), -EADDRINUSE);
    CHECK_EQ(self->second.io.id, 0);
    CHECK_EQ(weft_listen(&self->second, &self->address, .reuse_port = true), 0);
    WEFT_RETURN();
}

CASE(connecting, a_closed_listener_refuses_at_once,
     (weft_address address; weft_socket listener, socket; int round;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < 20; self->round++) {
        self->listener = open_listener(&self->address);
        CHECK_AWAIT(weft_timeout(WEFT_US(100), weft_accept(self->listener, &self->socket)),
                    -ETIMEDOUT);
        CHECK_EQ(weft_close(self->listener), 0);
        CHECK_AWAIT(weft_connect(&self->socket, &self->address), -ECONNREFUSED);
        CHECK_EQ(self->socket.io.id, 0);
    }
    WEFT_RETURN();
}

WEFT_ASYNC(ssize_t, accept_one, ((weft_socket, listener)), (weft_socket peer;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_accept(self->listener, &self->peer));
    WEFT_RETURN(weft_close(self->peer));
}

CASE(connecting, a_port_is_free_as_soon_as_its_listener_is_closed,
     (weft_address address; weft_socket listener, client; pending task; int round;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    for (self->round = 0; self->round < 40; self->round++) {
        START_ON(self->round % 2, accept_one(self->listener), &self->task);
        WEFT_AWAIT(settle());
        CHECK_AWAIT(weft_connect(&self->client, &self->address), 0);
        CHECK_RESULT(&self->task, 0);
        CHECK_EQ(weft_close(self->client), 0);
        CHECK_EQ(weft_close(self->listener), 0);
        CHECK_EQ(weft_listen(&self->listener, &self->address), 0);
    }
    WEFT_RETURN();
}

CASE(connecting, a_port_is_free_as_soon_as_the_accept_that_a_close_cancelled_has_ended,
     (weft_address address; weft_socket listener; pending task; int round;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    for (self->round = 0; self->round < 40; self->round++) {
        START(accept_one(self->listener), &self->task);
        CHECK_EQ(weft_close(self->listener), 0);
        CHECK_RESULT(&self->task, -ECANCELED);
        CHECK_EQ(weft_listen(&self->listener, &self->address), 0);
    }
    WEFT_RETURN();
}

CASE(connecting, connections_are_accepted_in_the_order_that_they_came,
     (weft_address address; weft_socket listener, socket; size_t i;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    for (self->i = 0; self->i < 32; self->i++) {
        CHECK_AWAIT(weft_connect(&self->socket, &self->address), 0);
        CHECK_AWAIT(send_sample(self->socket, self->i, 16), 16);
        CHECK_EQ(weft_close(self->socket), 0);
    }
    for (self->i = 0; self->i < 32; self->i++) {
        CHECK_AWAIT(weft_accept(self->listener, &self->socket), 0);
        CHECK_AWAIT(receive_sample(self->socket, self->i, SIZE_MAX), 16);
    }
    WEFT_RETURN();
}

CASE(connecting, closing_a_listener_resets_only_what_was_not_accepted,
     (weft_address address; weft_socket listener, served, server, unserved;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    CHECK_AWAIT(weft_connect(&self->served, &self->address), 0);
    CHECK_AWAIT(weft_accept(self->listener, &self->server), 0);
    CHECK_AWAIT(weft_connect(&self->unserved, &self->address), 0);
    CHECK_AWAIT(weft_ready(self->listener, WEFT_READABLE), WEFT_READABLE);
    CHECK_EQ(weft_close(self->listener), 0);
    CHECK_AWAIT(receive_sample(self->unserved, 0, 1), -ECONNRESET);
    CHECK_AWAIT(send_sample(self->server, 0, 10), 10);
    CHECK_AWAIT(receive_sample(self->served, 0, 10), 10);
    WEFT_RETURN();
}

CASE(connecting, a_connect_that_times_out_leaves_no_socket,
     (weft_address address; weft_socket listener, client; int made, status;))
{
    WEFT_BEGIN;
    self->address = private_address();
    CHECK_EQ(weft_listen(&self->listener, &self->address, .backlog = 1), 0);
    CHECK_EQ(weft_socket_address(self->listener, &self->address), 0);
    /* Nobody accepts, so the backlog soon fills, and the next handshake gets no answer. */
    for (self->made = self->status = 0; self->status == 0; self->made++) {
        CHECK(self->made < 16);
        WEFT_AWAIT(self->status,
                   weft_timeout(WEFT_MS(10), weft_connect(&self->client, &self->address)));
    }
    CHECK_EQ(self->status, -ETIMEDOUT);
    CHECK_EQ(self->client.io.id, 0);
    WEFT_RETURN();
}

CASE(connecting, a_call_on_the_wrong_kind_of_socket_fails_and_does_not_wait,
     (weft_address address; weft_socket listener, peer; struct connection ends; char byte;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_AWAIT(weft_recv(self->listener, &self->byte, 1), -ENOTCONN);
    CHECK_AWAIT(weft_send(self->listener, "x", 1), -EPIPE);
    CHECK_AWAIT(weft_accept(self->ends.ours, &self->peer), -EINVAL);
    CHECK_EQ(self->peer.io.id, 0);
    CHECK_AWAIT(weft_accept(open_udp(&self->address), &self->peer), -EOPNOTSUPP);
    WEFT_RETURN();
}

CASE(connecting, a_receive_on_a_listener_fails_after_a_wait_too,
     (weft_address address; weft_socket listener, peer; char byte;))
{
    WEFT_BEGIN;
    self->listener = open_listener(&self->address);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_accept(self->listener, &self->peer)), -ETIMEDOUT);
    CHECK_AWAIT(weft_recv(self->listener, &self->byte, 1), -ENOTCONN);
    WEFT_RETURN();
}

CASE(connecting, calls_that_never_wait_refuse_an_empty_or_closed_handle,
     (weft_address address; weft_socket sockets[2]; int value;))
{
    WEFT_BEGIN;
    self->sockets[0] = (weft_socket){{0}};
    self->sockets[1] = open_listener(&self->address);
    self->value = 1;
    CHECK_EQ(weft_close(self->sockets[1]), 0);
    for (int i = 0; i < 2; i++) {
        weft_socket socket = self->sockets[i];
        int *value = &self->value;

        CHECK_EQ(weft_close(socket), -EBADF);
        CHECK_EQ(weft_socket_shutdown(socket, SHUT_WR), -EBADF);
        CHECK_EQ(weft_udp_connect(socket, &self->address), -EBADF);
        CHECK_EQ(weft_socket_address(socket, &(weft_address){0}), -EBADF);
        CHECK_EQ(weft_socket_peer_address(socket, &(weft_address){0}), -EBADF);
        CHECK_EQ(weft_socket_get_option(socket, SOL_SOCKET, SO_KEEPALIVE, value, sizeof *value),
                 -EBADF);
        CHECK_EQ(weft_socket_set_option(socket, SOL_SOCKET, SO_KEEPALIVE, value, sizeof *value),
                 -EBADF);
    }
    WEFT_RETURN();
}
