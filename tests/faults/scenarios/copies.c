/* Scenarios of copies inside the kernel, which reserve their handles. */
#include "faults/scenarios/connections.h"
#include "faults/scenarios/pattern.h"
#include "faults/scenarios/scratch.h"

#include <unistd.h>

enum {
    CHUNK = 2000,
    COPIED = 12 * CHUNK /* the near pair of sockets holds it all, and the far pair does not */
};

struct relay {
    weft_socket near[2], far[2];
    weft_pipe pipe[2];
    size_t sent, spliced, received;
};

static int open_relay(struct relay *relay)
{
    return weft_socket_pair(&relay->near[0], &relay->near[1])
               ?: weft_socket_pair(&relay->far[0], &relay->far[1])
               ?: weft_pipe_create(&relay->pipe[0], &relay->pipe[1]);
}

static void close_relay(const struct relay *relay)
{
    close_pair(relay->near);
    close_pair(relay->far);
    weft_close(relay->pipe[0]);
    weft_close(relay->pipe[1]);
}

WEFT_ASYNC(int, splice_all, ((struct relay *, relay), (struct script, script)),
           (size_t progress; ssize_t result;))
{
    struct relay *relay = self->relay;

    WEFT_BEGIN;
    do {
        self->progress = 0;
        HURRY(self->result, weft_splice(relay->near[1], relay->far[0], relay->pipe,
                                        COPIED - relay->spliced, &self->progress));
        relay->spliced += self->progress;
    } while (is_own_timeout(self->result));
    WEFT_RETURN(self->result < 0 ? (int)self->result : 0);
}

WEFT_ASYNC(int, receive_all, ((struct relay *, relay), (struct script, script)),
           (char data[COPIED]; ssize_t result;))
{
    WEFT_BEGIN;
    while (self->relay->received < COPIED) {
        PERSIST(self->result, weft_recv(self->relay->far[1], self->data, COPIED));
        REQUIRE((int)self->result);
        check_pattern(self->data, (size_t)self->result, &self->relay->received);
    }
    WEFT_RETURN(0);
}

/* Each byte has arrived, or is in the far sockets, the pipe or the near sockets, in that order. */
static bool audit_relay(struct relay *relay)
{
    char data[CHUNK];

    CHECK_EQ(drain_pattern(relay->far, &relay->received), relay->spliced);
    for (ssize_t count; (count = read(weft_descriptor(relay->pipe[0]), data, CHUNK)) > 0;)
        check_pattern(data, (size_t)count, &relay->received);
    return drain_pattern(relay->near, &relay->received) == relay->sent;
}

static bool fill(weft_file file)
{
    char data[COPIED];

    write_pattern(data, COPIED, 0);
    return write(weft_descriptor(file), data, COPIED) == COPIED;
}

/* From a file to one pair of sockets, and on to another. */
WEFT_ASYNC_DEFINE(int, kernel_copies, ((struct script, script)),
                  (weft_file file; struct relay relay; WEFT_SCOPE(void) team;))
{
    struct relay *relay = &self->relay;

    WEFT_BEGIN;
    *relay = (struct relay){0};
    REQUIRE(open_scratch_file(&self->file));
    WEFT_DEFER {
        weft_close(self->file);
        close_relay(relay);
    }
    CHECK(UNFAULTED(fill(self->file)));
    REQUIRE(open_relay(relay));
    REQUIRE(weft_socket_set_option(relay->far[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)));
    WEFT_DEFER {
        CHECK(UNFAULTED(audit_relay(relay)));
    }
    WEFT_TRY(weft_send_file(relay->near[0], self->file, 0, COPIED, &relay->sent));
    OPEN_TEAM(self->team);
    ENLIST(self->team, splice_all(relay, offshoot(&self->script)));
    ENLIST(self->team, receive_all(relay, offshoot(&self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    CHECK_EQ(relay->spliced, COPIED);
    WEFT_RETURN(0);
}

/* The urgent byte is no part of the stream, so the pattern runs on after it. */
static bool send_around_urgent_byte(weft_socket socket)
{
    int descriptor = weft_descriptor(socket);
    char data[CHUNK];

    write_pattern(data, CHUNK, 0);
    return send(descriptor, data, CHUNK / 2, 0) == CHUNK / 2 &&
           send(descriptor, "!", 1, MSG_OOB) == 1 &&
           send(descriptor, data + CHUNK / 2, CHUNK / 2, 0) == CHUNK / 2;
}

/* The kernel's splice stops at the mark, so the library must move the next byte by hand. */
WEFT_ASYNC_DEFINE(int, urgent_copy, ((struct script, script)),
                  (weft_socket source[2]; struct relay relay;))
{
    struct relay *relay = &self->relay;

    WEFT_BEGIN;
    *relay = (struct relay){0};
    WEFT_TRY(connect_pair(self->source, self->script));
    WEFT_DEFER {
        hang_up(self->source[1]);
        hang_up(self->source[0]);
        close_relay(relay);
    }
    REQUIRE(open_relay(relay));
    CHECK(UNFAULTED(send_around_urgent_byte(self->source[0])));
    WEFT_DEFER {
        CHECK_EQ(UNFAULTED(drain_pattern(relay->far, &relay->received)), relay->spliced);
    }
    WEFT_TRY(weft_splice(self->source[1], relay->far[0], relay->pipe, CHUNK, &relay->spliced));
    CHECK_EQ(relay->spliced, CHUNK);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, splice_until_closed, ((struct relay *, relay)), (ssize_t result;))
{
    struct relay *relay = self->relay;

    WEFT_BEGIN;
    WEFT_AWAIT(self->result, weft_splice(relay->near[1], relay->far[0], relay->pipe, 1));
    CHECK(self->result < 0);
    WEFT_RETURN(unless_closed(self->result));
}

/* The copy waits for its source, so only its reservation tells it that its sink has been closed. */
WEFT_ASYNC_DEFINE(int, closing_under_copy, ((struct script, script)),
                  (struct relay relay; WEFT_SCOPE(void) team; char byte; ssize_t result;))
{
    struct relay *relay = &self->relay;

    WEFT_BEGIN;
    *relay = (struct relay){0};
    WEFT_DEFER {
        close_relay(relay);
    }
    REQUIRE(open_relay(relay));
    OPEN_TEAM(self->team);
    ENLIST(self->team, splice_until_closed(relay));
    WEFT_TRY(weft_sleep(WEFT_US(roll(&self->script, 100))));
    REQUIRE(weft_close(relay->far[0]));
    WEFT_TRY(weft_scope_join(self->team));
    /* The copy has let go of both: its sink has hung up, and its source takes another reader. */
    PERSIST(self->result, weft_recv(relay->far[1], &self->byte, 1));
    REQUIRE((int)self->result);
    CHECK_EQ(self->result, 0);
    INSIST(weft_send(relay->near[0], "!", 1));
    INSIST(weft_recv(relay->near[1], &self->byte, 1));
    CHECK_EQ(self->byte, '!');
    WEFT_RETURN(0);
}
