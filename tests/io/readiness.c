/* Readiness of any descriptor. */
#include "io/network.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

WEFT_ASYNC(void, watch_a_pipe, (),
           (int ends[2], ready; weft_pollable pollable; WEFT_HANDLE(int) waiter;))
{
    WEFT_BEGIN;
    CHECK_EQ(pipe(self->ends), 0);
    CHECK_EQ(weft_pollable_open(&self->pollable, -1), -EBADF);
    CHECK_EQ(weft_pollable_open(&self->pollable, self->ends[0]), 0);
    CHECK(!(fcntl(self->ends[0], F_GETFL) & O_NONBLOCK));
    CHECK_AWAIT(weft_ready(self->pollable, 0), -EINVAL);
    CHECK_AWAIT(weft_ready(self->pollable, 4), -EINVAL);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_ready(self->pollable, WEFT_READABLE)), -ETIMEDOUT);

    CHECK_EQ(
        weft_spawn_eager(weft_ready(self->pollable, WEFT_READABLE | WEFT_WRITABLE), &self->waiter),
        0);
    CHECK_EQ(write(self->ends[1], "p", 1), 1);
    CHECK_AWAIT(weft_join(&self->waiter, &self->ready), 0);
    CHECK_EQ(self->ready, WEFT_READABLE);
    CHECK_AWAIT(weft_ready(self->pollable, WEFT_READABLE), WEFT_READABLE);

    CHECK_EQ(read(self->ends[0], &self->ready, 1), 1);
    close(self->ends[1]);
    CHECK_AWAIT(weft_ready(self->pollable, WEFT_READABLE), WEFT_READABLE);
    CHECK_EQ(weft_close(self->pollable), 0);
    CHECK_EQ(close(self->ends[0]), 0);
    WEFT_RETURN();
}

Test(readiness, is_level_triggered_and_leaves_the_descriptor_alone)
{
    RUN(watch_a_pipe(), .workers = 2);
}

WEFT_ASYNC(void, watch_a_file, ((int, descriptor)), (weft_pollable pollable;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_pollable_open(&self->pollable, self->descriptor), 0);
    CHECK_AWAIT(weft_ready(self->pollable, WEFT_READABLE), WEFT_READABLE);
    WEFT_RETURN();
}

Test(readiness, a_regular_file_is_always_ready)
{
    FILE *file = tmpfile();

    RUN(watch_a_file(fileno(file)), .workers = 1);
    cr_assert_eq(fclose(file), 0);
}

/* A terminal's master cannot be made non-blocking, so it is waited for on the blocking pool. */
WEFT_ASYNC(void, watch_a_master, ((int, master), (int, terminal)), (weft_pipe pipe;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_pipe_open(&self->pipe, self->master), 0);
    CHECK_AWAIT(weft_timeout(WEFT_MS(20), weft_ready(self->pipe, WEFT_READABLE)), -ETIMEDOUT);
    CHECK_EQ(write(self->terminal, "t", 1), 1);
    CHECK_AWAIT(weft_ready(self->pipe, WEFT_READABLE), WEFT_READABLE);
    WEFT_RETURN();
}

Test(readiness, is_awaited_on_a_descriptor_that_may_block)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);

    cr_assert(master >= 0 && unlockpt(master) == 0);

    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    RUN(watch_a_master(master, terminal), .workers = 1);
    cr_assert(close(terminal) == 0 && close(master) == 0);
}

Test(readiness, a_half_close_does_not_make_a_writer_spin)
{
    weft_runtime *runtime = START_RUNTIME(.on_caller_thread = true);
    struct link link = open_unix_link();
    size_t unread = fill_up(link);
    WEFT_HANDLE(int) waiter;
    char data[4096];

    cr_assert_eq(shutdown(link.theirs, SHUT_WR), 0);
    cr_assert_eq(weft_runtime_spawn(runtime, weft_ready(link.ours, WEFT_WRITABLE), &waiter), 0);
    for (int steps = 0; weft_runtime_step(runtime) == 0; steps++)
        cr_assert_lt(steps, 10);
    cr_assert(!weft_is_finished(waiter));
    while (unread > 0)
        unread -= (size_t)read(link.theirs, data, sizeof data);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, PATIENCE), 0);
    CHECK_JOIN(&waiter, WEFT_WRITABLE);
    stop_runtime(runtime);
}
