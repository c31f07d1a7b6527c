/* Scenarios in which workers come, go, get stuck and share sockets. */
#include "faults/scenarios/connections.h"
#include "faults/scenarios/pattern.h"

enum {
    MESSAGE = 8000 /* more than the smallest send buffer holds, so both sides must wait */
};

struct direction {
    weft_socket ends[2];
    size_t sent, received;
};

WEFT_ASYNC(int, send_message, ((struct direction *, direction)),
           (char data[MESSAGE]; size_t progress;))
{
    WEFT_BEGIN;
    write_pattern(self->data, MESSAGE, self->direction->sent);
    self->progress = 0;
    WEFT_DEFER {
        self->direction->sent += self->progress;
    }
    WEFT_TRY(weft_send_all(self->direction->ends[0], self->data, MESSAGE, &self->progress));
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, receive_message, ((struct direction *, direction), (struct script, script)),
           (char data[MESSAGE]; ssize_t result;))
{
    WEFT_BEGIN;
    do {
        PERSIST(self->result, weft_recv(self->direction->ends[1], self->data, MESSAGE));
        REQUIRE((int)self->result);
        CHECK(self->result > 0);
        check_pattern(self->data, (size_t)self->result, &self->direction->received);
    } while (self->direction->received % MESSAGE != 0);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, receive_mark, ((weft_socket, socket)), (char byte;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_recv(self->socket, &self->byte, 1));
    CHECK_EQ(self->byte, '!');
    WEFT_RETURN(0);
}

static bool send_mark(weft_socket socket)
{
    return UNFAULTED(send(weft_descriptor(socket), "!", 1, 0)) == 1;
}

WEFT_ASYNC(int, report_for_duty, (), ())
{
    static const weft_worker_key key = {.size = sizeof(int)};

    WEFT_BEGIN;
    WEFT_RETURN(weft_worker_local(&key) ? 0 : -ENOMEM);
}

/* Others may be resizing or shutting down too. */
static int unless_contested(int status)
{
    return status == -ENOSPC || status == -ESRCH || status == -EBUSY || status == -ESHUTDOWN ||
                   status == -ENOTSUP
               ? 0
               : status;
}

/* Retires the worker that has the team's timers and I/O. One reader waits throughout, so that the
 * worker has a request to hand over. */
WEFT_ASYNC_DEFINE(int, resizing, ((struct script, script)),
                  (weft_socket ends[2]; WEFT_SCOPE(void) team; int first_worker;))
{
    weft_runtime *runtime = weft_runtime_current();

    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_DEFER {
        close_pair(self->ends);
    }
    OPEN_TEAM(self->team);
    REQUIRE(weft_scope_spawn(self->team, receive_mark(self->ends[0])));
    REQUIRE(weft_scope_spawn(self->team, unix_stream(offshoot(&self->script))));
    REQUIRE(weft_scope_spawn(self->team, weft_sleep(WEFT_US(300))));
    WEFT_TRY(weft_yield());
    self->first_worker = weft_worker_reference();
    REQUIRE(unless_contested(weft_worker_add(runtime)));
    WEFT_TRY(weft_on_every_worker(report_for_duty()));
    {
        int status = weft_worker_retire(runtime, self->first_worker);

        /* A spare cannot be retired. */
        REQUIRE(status == -EINVAL ? 0 : unless_contested(status));
    }
    WEFT_TRY(weft_sleep(WEFT_US(200)));
    CHECK(send_mark(self->ends[1]));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

struct stranded {
    weft_socket ends[2];
    struct direction backlog;
    atomic_bool has_begun, has_ended;
};

WEFT_ASYNC(int, need_rescue, ((struct stranded *, stranded)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        self->stranded->has_ended = true;
    }
    self->stranded->has_begun = true;
    WEFT_TRY(weft_sleep(WEFT_US(100)));
    WEFT_TRY(receive_mark(self->stranded->ends[0]));
    WEFT_RETURN(0);
}

/* Takes what the sender has sent so far, but never the whole message. */
static void make_room(struct direction *direction)
{
    char data[MESSAGE - 1];
    ssize_t count = UNFAULTED(recv(weft_descriptor(direction->ends[1]), data, sizeof data, 0));

    check_pattern(data, count > 0 ? (size_t)count : 0, &direction->received);
}

/* Holds its worker until a task that waits there has finished elsewhere. In a crowd there may be
 * nobody to rescue it, so it only holds on past the stall threshold. Meanwhile the monitor finds a
 * reader to give back, and a send to attempt. */
WEFT_ASYNC_DEFINE(int, rescue, ((struct script, script)),
                  (struct stranded stranded; WEFT_SCOPE(void) team;))
{
    struct stranded *stranded = &self->stranded;
    weft_socket *others = stranded->backlog.ends;

    WEFT_BEGIN;
    *stranded = (struct stranded){0};
    REQUIRE(weft_socket_pair(&stranded->ends[0], &stranded->ends[1]));
    WEFT_DEFER {
        close_pair(stranded->ends);
        close_pair(others);
    }
    REQUIRE(weft_socket_pair(&others[0], &others[1]));
    REQUIRE(weft_socket_set_option(others[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)));
    OPEN_TEAM(self->team);
    REQUIRE(weft_scope_spawn(self->team, receive_mark(others[0])));
    REQUIRE(weft_scope_spawn(self->team, send_message(&stranded->backlog)));
    WEFT_TRY(weft_yield());
    REQUIRE(weft_scope_spawn(self->team, need_rescue(stranded)));
    while (!stranded->has_begun)
        WEFT_TRY(weft_yield());
    CHECK(send_mark(stranded->ends[1]) && send_mark(others[1]));
    make_room(&stranded->backlog);
    {
        weft_time until = self->script.is_crowded ? real_time() + WEFT_MS(3) : WEFT_FOREVER;

        SPIN_UNTIL(stranded->has_ended || real_time() > until);
    }
    REQUIRE(weft_scope_spawn(self->team, receive_message(&stranded->backlog, self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

/* A turn that fails keeps the mutex, so that no other begins in the middle of a message. */
WEFT_ASYNC(int, take_turn,
           ((struct direction *, direction), (weft_mutex *, turn), (struct script, script)),
           (WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_mutex_lock(self->turn));
    WEFT_SCOPE_OPEN(self->team, .cancel_on_error = true, .cancel_on_exit = true, .pinned = true);
    REQUIRE(weft_scope_spawn(self->team, receive_message(self->direction, self->script)));
    REQUIRE(weft_scope_spawn(self->team, send_message(self->direction)));
    WEFT_TRY(weft_scope_join(self->team));
    weft_mutex_unlock(self->turn);
    WEFT_RETURN(0);
}

/* Each worker in turn passes a message one way, and then each passes one back. So every side moves,
 * and some leave an entry of an epoll set that the handle's other side still needs. */
WEFT_ASYNC_DEFINE(int, moving_sides, ((struct script, script)),
                  (struct direction there, back; weft_mutex turn;))
{
    weft_socket *ends = self->there.ends;

    WEFT_BEGIN;
    self->there = (struct direction){0};
    self->turn = (weft_mutex){0};
    REQUIRE(weft_socket_pair(&ends[0], &ends[1]));
    self->back = (struct direction){.ends = {ends[1], ends[0]}};
    WEFT_DEFER {
        CHECK_EQ(UNFAULTED(drain_pattern(ends, &self->there.received)), self->there.sent);
        CHECK_EQ(UNFAULTED(drain_pattern(self->back.ends, &self->back.received)), self->back.sent);
        close_pair(ends);
    }
    for (int i = 0; i < 2; i++)
        REQUIRE(weft_socket_set_option(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)));
    WEFT_TRY(weft_on_every_worker(take_turn(&self->there, &self->turn, self->script)));
    WEFT_TRY(weft_on_every_worker(take_turn(&self->back, &self->turn, self->script)));
    WEFT_RETURN(0);
}
