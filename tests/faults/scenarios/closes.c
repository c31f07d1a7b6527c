/* Scenarios in which a close has more to do than to free a descriptor. */
#include "faults/scenarios/connections.h"
#include "faults/scenarios/pattern.h"
#include "faults/scenarios/scratch.h"

#include <unistd.h>

enum {
    LENGTH = 100,
    LARGE_FILE = 1024 * 1024, /* the least that the blocking pool closes */
};

WEFT_ASYNC(int, read_until_closed, ((weft_socket, socket)), (char byte; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->result, weft_recv(self->socket, &self->byte, 1));
    CHECK(self->result < 0);
    WEFT_RETURN(unless_closed(self->result));
}

WEFT_ASYNC_DEFINE(int, closing_under_reader, ((struct script, script)),
                  (weft_socket ends[2]; WEFT_SCOPE(void) team; char byte; ssize_t result;))
{
    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_DEFER {
        close_pair(self->ends);
    }
    OPEN_TEAM(self->team);
    ENLIST(self->team, read_until_closed(self->ends[0]));
    WEFT_TRY(weft_sleep(WEFT_US(roll(&self->script, 100))));
    REQUIRE(weft_close(self->ends[0]));
    PERSIST(self->result, weft_recv(self->ends[1], &self->byte, 1));
    REQUIRE((int)self->result);
    CHECK_EQ(self->result, 0);
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

struct farewell {
    weft_socket ends[2];
    size_t sent;
};

WEFT_ASYNC(int, send_until_closed, ((struct farewell *, farewell)),
           (char data[LENGTH]; size_t progress; ssize_t result;))
{
    struct farewell *farewell = self->farewell;

    WEFT_BEGIN;
    do {
        write_pattern(self->data, LENGTH, farewell->sent);
        self->progress = 0;
        WEFT_AWAIT(self->result,
                   weft_send_all(farewell->ends[0], self->data, LENGTH, &self->progress));
        farewell->sent += self->progress;
    } while (self->result >= 0 && farewell->sent < (size_t)2 * LENGTH);
    WEFT_RETURN(unless_closed(self->result));
}

/* The socket is set to linger, and a send may be waiting for its batch when it is closed. The peer
 * must get just the bytes that were reported as sent, and then the end rather than a reset. */
WEFT_ASYNC_DEFINE(int, lingering_close, ((struct script, script)),
                  (struct farewell farewell; WEFT_SCOPE(void) team;))
{
    static const struct linger linger = {.l_onoff = 1, .l_linger = 600};
    struct farewell *farewell = &self->farewell;

    WEFT_BEGIN;
    farewell->sent = 0;
    WEFT_TRY(connect_pair(farewell->ends, self->script));
    WEFT_DEFER {
        CHECK_EQ(UNFAULTED(drain_pattern(farewell->ends, &(size_t){0})), farewell->sent);
        hang_up(farewell->ends[1]);
        weft_close(farewell->ends[0]);
    }
    REQUIRE(
        weft_socket_set_option(farewell->ends[0], SOL_SOCKET, SO_LINGER, &linger, sizeof linger));
    OPEN_TEAM(self->team);
    ENLIST(self->team, send_until_closed(farewell));
    WEFT_TRY(weft_yield());
    REQUIRE(weft_close(farewell->ends[0]));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, sync_until_closed, ((weft_file, file)), (int status;))
{
    WEFT_BEGIN;
    do {
        WEFT_AWAIT(self->status, weft_file_sync(self->file));
    } while (self->status == 0);
    WEFT_RETURN(unless_closed(self->status));
}

/* The close finds requests on the ring or the blocking pool. The file is large and has no name, so
 * the last of them to end leaves the descriptor for the pool to close. */
WEFT_ASYNC_DEFINE(int, closing_large_file, ((struct script, script)),
                  (weft_file file; WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    REQUIRE(open_scratch_file(&self->file));
    WEFT_DEFER {
        weft_close(self->file);
    }
    CHECK_EQ(UNFAULTED(fallocate(weft_descriptor(self->file), 0, 0, LARGE_FILE)), 0);
    OPEN_TEAM(self->team);
    for (int i = 0; i < 3; i++)
        ENLIST(self->team, sync_until_closed(self->file));
    WEFT_TRY(weft_sleep(WEFT_US(1)));
    REQUIRE(weft_close(self->file));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}
