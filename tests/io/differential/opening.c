/* Filling a slot with a handle of each kind, and its peer. */
#include "io/differential/slot.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The peers' buffers are fixed, so that a flood is sure to outgrow them. */
enum {
    SOCKET_BUFFER = 64 * 1024
};

/* Each slot has an address of its own, so that none takes by chance a port which another gave up.
 */
static weft_address address_of_slot(int number)
{
    weft_address address = private_address();

    _Static_assert(SLOTS <= 4, "a process id leaves two bits of a loopback address");
    address.v4.sin_addr.s_addr ^= htonl((uint32_t)number << 22);
    return address;
}

static int new_peer(int type)
{
    int peer = socket(AF_INET, type | SOCK_CLOEXEC, 0), size = SOCKET_BUFFER;

    CHECK_EQ(setsockopt(peer, SOL_SOCKET, SO_RCVBUF, &size, sizeof size), 0);
    return peer;
}

static weft_address bind_to(int descriptor, weft_address address)
{
    CHECK_EQ(bind(descriptor, &address.any, address.length), 0);
    CHECK_EQ(getsockname(descriptor, &address.any, &address.length), 0);
    return address;
}

WEFT_ASYNC(void, open_tcp, ((struct slot *, slot)),
           (weft_socket listener, socket; weft_address address; int their_listener;))
{
    struct slot *slot = self->slot;

    WEFT_BEGIN;
    if (slot->kind == ACCEPTED) {
        self->address = slot->address;
        CHECK_EQ(weft_listen(&self->listener, &self->address, .send_buffer = SOCKET_BUFFER), 0);
        CHECK_EQ(weft_socket_address(self->listener, &self->address), 0);
        slot->peer = new_peer(SOCK_STREAM);
        CHECK_EQ(connect(slot->peer, &self->address.any, self->address.length), 0);
        CHECK_AWAIT(weft_accept(self->listener, &self->socket), 0);
        CHECK_EQ(weft_close(self->listener), 0);
    } else {
        self->their_listener = new_peer(SOCK_STREAM);
        self->address = bind_to(self->their_listener, slot->address);
        CHECK_EQ(listen(self->their_listener, 1), 0);
        CHECK_AWAIT(weft_connect(&self->socket, &self->address, .send_buffer = SOCKET_BUFFER), 0);
        slot->peer = accept4(self->their_listener, NULL, NULL, SOCK_CLOEXEC);
        close(self->their_listener);
    }
    slot->io = self->socket.io;
    WEFT_RETURN();
}

static void open_datagram_socket(struct slot *slot)
{
    weft_socket socket;

    slot->peer = new_peer(SOCK_DGRAM);

    weft_address theirs = bind_to(slot->peer, slot->address);
    CHECK_EQ(weft_udp_open(&socket, &slot->address), 0);
    CHECK_EQ(weft_socket_address(socket, &slot->address), 0);
    CHECK_EQ(connect(slot->peer, &slot->address.any, slot->address.length), 0);
    CHECK_EQ(weft_udp_connect(socket, &theirs), 0);
    slot->io = socket.io;
}

static void open_listening_socket(struct slot *slot)
{
    weft_socket socket;

    CHECK_EQ(weft_listen(&socket, &slot->address), 0);
    CHECK_EQ(weft_socket_address(socket, &slot->address), 0);
    slot->io = socket.io;
}

static void open_pair_or_pipe(struct slot *slot)
{
    weft_socket sockets[2];
    weft_pipe pipes[2];
    weft_io theirs;

    if (slot->kind == PAIR) {
        CHECK_EQ(weft_socket_pair(&sockets[0], &sockets[1]), 0);
        slot->io = sockets[0].io;
        theirs = sockets[1].io;
    } else {
        CHECK_EQ(weft_pipe_create(&pipes[0], &pipes[1]), 0);
        slot->io = pipes[slot->kind == PIPE_WRITER].io;
        theirs = pipes[slot->kind == PIPE_READER].io;
    }
    slot->peer = fcntl(weft_io_descriptor(theirs), F_DUPFD_CLOEXEC, 0);
    CHECK_EQ(weft_io_close(theirs), 0);
}

WEFT_ASYNC(void, open_locked_file, ((struct slot *, slot)), (char path[32]; weft_file file;))
{
    WEFT_BEGIN;
    strcpy(self->path, "differential-XXXXXX");
    self->slot->peer = mkostemp(self->path, O_CLOEXEC);
    CHECK_AWAIT(weft_file_open(&self->file, self->path, O_RDWR), 0);
    CHECK_EQ(unlink(self->path), 0);
    CHECK_EQ(flock(weft_descriptor(self->file), LOCK_EX | LOCK_NB), 0);
    self->slot->io = self->file.io;
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(void, open_slot, ((struct slot *, slot), (struct step, step)), ())
{
    struct slot *slot = self->slot;

    WEFT_BEGIN;
    *slot = EMPTY_SLOT;
    slot->kind = self->step.kind;
    slot->address = address_of_slot(self->step.slot);
    slot->is_intact = true;
    if (slot->kind == ACCEPTED || slot->kind == CONNECTED)
        WEFT_AWAIT(open_tcp(slot));
    else if (slot->kind == UDP)
        open_datagram_socket(slot);
    else if (slot->kind == LISTENER)
        open_listening_socket(slot);
    else if (slot->kind == REGULAR_FILE)
        WEFT_AWAIT(open_locked_file(slot));
    else
        open_pair_or_pipe(slot);
    if (slot->kind != LISTENER)
        CHECK_EQ(fcntl(slot->peer, F_SETFL, O_NONBLOCK), 0);
    WEFT_RETURN();
}
