/* The host tests' shared helpers. */
#include "io/host/host.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

ssize_t finish_task(const char *file, int line, pending task)
{
    ssize_t result;

    if (weft_join_wait(&task, &result, PATIENCE) != 0)
        check_failed(file, line, "the task ends");
    return result;
}

void settle_worker(weft_runtime *runtime, int worker)
{
    WEFT_HANDLE(void) task;

    CHECK_EQ(weft_spawn_to(runtime, worker, settle(), &task), 0);
    CHECK_EQ(weft_join_wait(&task, NULL, PATIENCE), 0);
}

static bool is_idle(const weft_runtime *runtime)
{
    weft_worker_metrics metrics;

    for (unsigned worker = 0; worker < weft_worker_limit(runtime); worker++) {
        if (weft_metrics_of_worker(runtime, worker, &metrics) == 0 && metrics.is_in_service &&
            !metrics.is_parked)
            return false;
    }
    return true;
}

void await_idleness(const weft_runtime *runtime)
{
    SPIN_UNTIL(is_idle(runtime));
}

int await_events(int descriptor, short events)
{
    struct pollfd watched = {descriptor, events, 0};

    CHECK_EQ(poll(&watched, 1, PATIENCE / WEFT_MS(1)), 1);
    return watched.revents;
}

int events_of(int descriptor, short events)
{
    struct pollfd watched = {descriptor, events, 0};

    CHECK(poll(&watched, 1, 0) >= 0);
    return watched.revents;
}

int dial_directly(const weft_address *address)
{
    int client = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    CHECK_EQ(connect(client, &address->any, address->length), 0);
    return client;
}

int try_to_bind(const weft_address *address, int type)
{
    int probe = socket(address->any.sa_family, type | SOCK_CLOEXEC, 0);
    int reuses = type == SOCK_STREAM; /* For UDP, the option would let two sockets share a port. */

    CHECK_EQ(setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses), 0);

    int status = bind(probe, &address->any, address->length) == 0 ? 0 : -errno;
    close(probe);
    return status;
}

struct visit open_visit(weft_runtime *runtime)
{
    weft_address address;
    weft_socket listener = open_listener(&address);
    struct visit visit = {.theirs = dial_directly(&address)};

    CHECK_EQ(CALL_ON(runtime, 0, accept_into(listener, &visit.ours)), 0);
    CHECK_EQ(weft_close(listener), 0);
    return visit;
}

WEFT_ASYNC(ssize_t, receive_messages, ((struct visit, visit)), (int round;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_timeout(WEFT_US(100), receive_and_drop(self->visit.ours)), -ETIMEDOUT);
    for (self->round = 0; self->round < 2000; self->round++) {
        CHECK_EQ(write(self->visit.theirs, "x", 1), 1);
        CHECK_AWAIT(receive_and_drop(self->visit.ours), 1);
    }
    WEFT_RETURN(0);
}

void make_busy(weft_runtime *runtime, struct visit visit)
{
    CHECK_EQ(CALL_ON(runtime, 0, receive_messages(visit)), 0);
}

int open_scratch_file(int flags)
{
    char path[] = "host-XXXXXX";
    int descriptor = mkostemp(path, O_CLOEXEC);

    CHECK(descriptor >= 0);
    CHECK_EQ(unlink(path), 0);
    if (fcntl(descriptor, F_SETFL, flags) < 0)
        cr_skip_test("this file system does not take the flags %#x", flags);
    return descriptor;
}

pid_t fork_child(void)
{
    pid_t child = fork();

    CHECK(child >= 0);
    if (child == 0)
        CHECK_EQ(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);
    return child;
}

void check_child(pid_t child)
{
    int status = -1;

    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

WEFT_ASYNC_DEFINE(ssize_t, accept_into, ((weft_socket, listener), (weft_socket *, peer)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_accept(self->listener, self->peer));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(ssize_t, accept_and_close, ((weft_socket, listener)), (weft_socket peer;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_accept(self->listener, &self->peer));
    WEFT_RETURN(weft_close(self->peer));
}

WEFT_ASYNC_DEFINE(ssize_t, receive_and_drop, ((weft_socket, socket)),
                  (weft_buffer * buffer; ssize_t length;))
{
    WEFT_BEGIN;
    self->buffer = NULL;
    WEFT_AWAIT(self->length, weft_recv_pooled(self->socket, &self->buffer));
    weft_buffer_release(&self->buffer);
    WEFT_RETURN(self->length);
}

WEFT_ASYNC_DEFINE(ssize_t, sleep_repeatedly, ((int, count)), ())
{
    WEFT_BEGIN;
    while (self->count-- > 0)
        WEFT_TRY(weft_sleep(WEFT_US(200)));
    WEFT_RETURN(0);
}
