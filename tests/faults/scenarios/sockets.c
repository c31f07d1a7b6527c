/* Scenarios of stream sockets and pooled buffers. */
#include "faults/scenarios/connections.h"
#include "faults/scenarios/transfer.h"

WEFT_ASYNC(int, over_tcp, ((struct script, script), (bool, lends)),
           (weft_socket ends[2]; weft_address address;))
{
    WEFT_BEGIN;
    WEFT_TRY(connect_pair(self->ends, self->script));
    WEFT_DEFER {
        hang_up(self->ends[1]);
        hang_up(self->ends[0]);
    }
    REQUIRE(weft_socket_peer_address(self->ends[1], &self->address));
    REQUIRE(
        weft_socket_get_option(self->ends[0], SOL_SOCKET, SO_KEEPALIVE, &(int){0}, sizeof(int)));
    WEFT_TRY(transfer_pattern(self->ends, self->script, self->lends));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, tcp_stream, ((struct script, script)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(over_tcp(self->script, false));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, zero_copy, ((struct script, script)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(over_tcp(self->script, true));
    WEFT_RETURN(0);
}

/* The send buffer is the smallest, so the sender often waits. */
WEFT_ASYNC_DEFINE(int, unix_stream, ((struct script, script)), (weft_socket ends[2];))
{
    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_DEFER {
        close_pair(self->ends);
    }
    REQUIRE(weft_socket_set_option(self->ends[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)));
    WEFT_TRY(transfer_pattern(self->ends, self->script, false));
    WEFT_RETURN(0);
}

enum {
    LANES = 5
};

WEFT_ASYNC(int, run_lane, ((struct script, script)), (weft_socket ends[2];))
{
    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_DEFER {
        close_pair(self->ends);
    }
    WEFT_TRY(transfer_pattern(self->ends, self->script, false));
    WEFT_RETURN(0);
}

/* Several streams keep step on one worker, so a ring gets their transfers in batches. */
WEFT_ASYNC_DEFINE(int, batches, ((struct script, script)), (WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    self->script.steps /= 2;
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < LANES; i++)
        REQUIRE(weft_scope_spawn(self->team, run_lane(offshoot(&self->script))));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

enum {
    ACCEPTORS = 2,
    CLIENTS_EACH = 2
};

struct lobby {
    weft_socket listener, clients[ACCEPTORS * CLIENTS_EACH];
    weft_address address;
    atomic_uint seen; /* a bit for each client */
};

WEFT_ASYNC(int, admit_clients, ((struct lobby *, lobby), (struct script, script)),
           (weft_socket peer; unsigned char number; unsigned admitted;))
{
    WEFT_BEGIN;
    self->peer = (weft_socket){{0}};
    WEFT_DEFER {
        weft_close(self->peer);
    }
    for (self->admitted = 0; self->admitted < CLIENTS_EACH; self->admitted++) {
        INSIST(weft_accept(self->lobby->listener, &self->peer));
        WEFT_TRY(weft_recv(self->peer, &self->number, 1));
        CHECK(!(atomic_fetch_or(&self->lobby->seen, 1U << self->number) >> self->number & 1));
        weft_close(self->peer);
    }
    WEFT_RETURN(0);
}

/* On a Unix listener, whose abstract name the kernel picks. */
WEFT_ASYNC_DEFINE(int, accepting, ((struct script, script)),
                  (struct lobby lobby; WEFT_SCOPE(void) team; unsigned char number;))
{
    struct lobby *lobby = &self->lobby;

    WEFT_BEGIN;
    *lobby = (struct lobby){.address = {sizeof(sa_family_t), .any.sa_family = AF_UNIX}};
    REQUIRE(weft_listen(&lobby->listener, &lobby->address));
    WEFT_DEFER {
        weft_close(lobby->listener);
        for (unsigned i = 0; i < ACCEPTORS * CLIENTS_EACH; i++)
            weft_close(lobby->clients[i]);
    }
    REQUIRE(weft_socket_address(lobby->listener, &lobby->address));
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < ACCEPTORS; i++)
        ENLIST(self->team, admit_clients(lobby, offshoot(&self->script)));
    for (self->number = 0; self->number < ACCEPTORS * CLIENTS_EACH; self->number++) {
        WEFT_TRY(weft_sleep(WEFT_US(roll(&self->script, 100))));
        WEFT_TRY(weft_connect(&lobby->clients[self->number], &lobby->address));
        CHECK_EQ(UNFAULTED(send(weft_descriptor(lobby->clients[self->number]), &self->number, 1,
                                MSG_NOSIGNAL)) == 1 ||
                     errno == EPIPE,
                 true);
    }
    WEFT_TRY(weft_scope_join(self->team));
    CHECK_EQ(lobby->seen, (1U << ACCEPTORS * CLIENTS_EACH) - 1);
    WEFT_RETURN(0);
}
