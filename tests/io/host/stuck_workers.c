/* What goes on while a worker is stuck. Each test lets the worker go only after it has seen that.
 */
#include "io/host/stall.h"

/* A busy connection and a listener, both last used by worker 0, which nothing will rescue. */
struct scene {
    weft_runtime *runtime;
    struct visit visit;
    weft_address address;
    weft_socket listener;
    struct stall stall;
};

static void set_scene(struct scene *scene)
{
    scene->runtime = START_RUNTIME(.workers = 2, .policy = WEFT_POLICY_THREAD_PER_CORE,
                                   .rescue = WEFT_SWITCH_OFF);
    scene->visit = open_visit(scene->runtime);
    scene->listener = open_listener(&scene->address);
    make_busy(scene->runtime, scene->visit);
    CHECK_EQ(
        CALL_ON(scene->runtime, 0, weft_timeout(WEFT_MS(1), accept_and_close(scene->listener))),
        -ETIMEDOUT);
    begin_stall(&scene->stall, scene->runtime, INTERRUPTIBLE);
}

Test(stuck_workers, a_time_out_does_not_wait_for_the_socket_s_last_worker)
{
    struct scene scene;

    set_scene(&scene);
    CHECK_EQ(
        CALL_ON(scene.runtime, 1, weft_timeout(WEFT_MS(1), receive_sample(scene.visit.ours, 0, 1))),
        -ETIMEDOUT);
    CHECK_EQ(CALL_ON(scene.runtime, 1, weft_timeout(WEFT_MS(1), accept_and_close(scene.listener))),
             -ETIMEDOUT);
    end_stall(&scene.stall);
    stop_runtime(scene.runtime);
}

Test(stuck_workers, input_does_not_wait_for_the_socket_s_last_worker)
{
    struct scene scene;

    set_scene(&scene);

    pending reader = BEGIN_ON(scene.runtime, 1, receive_and_drop(scene.visit.ours));
    pending acceptor = BEGIN_ON(scene.runtime, 1, accept_and_close(scene.listener));
    settle_worker(scene.runtime, 1);
    CHECK_EQ(write(scene.visit.theirs, "x", 1), 1);
    close(dial_directly(&scene.address));
    CHECK_EQ(finish(reader), 1);
    CHECK_EQ(finish(acceptor), 0);
    end_stall(&scene.stall);
    stop_runtime(scene.runtime);
}

Test(stuck_workers, a_close_does_not_wait_for_the_socket_s_last_worker)
{
    struct scene scene;

    set_scene(&scene);
    CHECK_EQ(CALL_ON(scene.runtime, 1, close_handle(scene.listener.io)), 0);
    CHECK_EQ(try_to_bind(&scene.address, SOCK_STREAM), 0);
    CHECK_EQ(CALL_ON(scene.runtime, 1, close_handle(scene.visit.ours.io)), 0);
    CHECK_EQ(await_events(scene.visit.theirs, POLLRDHUP), POLLRDHUP);
    end_stall(&scene.stall);
    stop_runtime(scene.runtime);
}

static weft_runtime *start_without_rescue(void)
{
    return START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);
}

Test(stuck_workers, a_writer_goes_on_while_the_socket_s_reader_waits_on_a_stuck_worker)
{
    weft_runtime *runtime = start_without_rescue();
    struct visit visit = open_visit(runtime);
    pending reader = BEGIN_ON(runtime, 0, receive_and_drop(visit.ours));
    struct stall stall;
    char data[65536];

    settle_worker(runtime, 0);
    begin_stall(&stall, runtime, INTERRUPTIBLE);

    pending writer = BEGIN_ON(runtime, 1, send_sample(visit.ours, 0, 16 * MIB));
    for (ssize_t total = 0, length; total < (ssize_t)(16 * MIB); total += length) {
        await_events(visit.theirs, POLLIN);
        CHECK((length = read(visit.theirs, data, sizeof data)) > 0);
    }
    CHECK_EQ(finish(writer), 16 * MIB);
    weft_detach(&reader);
    end_stall(&stall);
    stop_runtime(runtime);
}

/* A connection that only wakes a task of the stuck worker would wait there, beside a free one. */
Test(stuck_workers, a_free_acceptor_takes_connections_while_another_waits_on_a_stuck_worker)
{
    weft_runtime *runtime = start_without_rescue();
    weft_address address;
    weft_socket listener = open_listener(&address);
    pending held = BEGIN_ON(runtime, 0, accept_and_close(listener));
    struct stall stall;

    settle_worker(runtime, 0);
    begin_stall(&stall, runtime, INTERRUPTIBLE);

    pending other = BEGIN_ON(runtime, 1, accept_and_close(listener));
    settle_worker(runtime, 1);
    /* The first may be meant for the held acceptor, as it is for a thread that blocks in accept. */
    close(dial_directly(&address));
    close(dial_directly(&address));
    CHECK_EQ(finish(other), 0);
    weft_detach(&held);
    end_stall(&stall);
    stop_runtime(runtime);
}

/* These are stealable, and begin to wait on worker 0. */
struct waiters {
    struct visit visits[2];
    weft_address address;
    weft_socket listener;
    pending reader, acceptor, closed;
};

WEFT_ASYNC(ssize_t, start_waiters, ((struct waiters *, waiters)), ())
{
    struct waiters *waiters = self->waiters;

    WEFT_BEGIN;
    CHECK_EQ(weft_spawn_eager(receive_and_drop(waiters->visits[0].ours), &waiters->reader), 0);
    CHECK_EQ(weft_spawn_eager(receive_and_drop(waiters->visits[1].ours), &waiters->closed), 0);
    CHECK_EQ(weft_spawn_eager(accept_and_close(waiters->listener), &waiters->acceptor), 0);
    WEFT_RETURN(0);
}

static void check_rescue(enum stall_kind kind)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_ON);
    struct waiters waiters = {.visits = {open_visit(runtime), open_visit(runtime)}};
    struct stall stall;

    waiters.listener = open_listener(&waiters.address);
    CHECK_EQ(CALL_ON(runtime, 0, start_waiters(&waiters)), 0);
    settle_worker(runtime, 0);
    begin_stall(&stall, runtime, kind);
    CHECK_EQ(write(waiters.visits[0].theirs, "x", 1), 1);
    CHECK_EQ(finish(waiters.reader), 1);
    close(dial_directly(&waiters.address));
    CHECK_EQ(finish(waiters.acceptor), 0);
    CHECK_EQ(weft_close(waiters.visits[1].ours), 0);
    CHECK_EQ(finish(waiters.closed), -ECANCELED);
    end_stall(&stall);
    stop_runtime(runtime);
}

Test(stuck_workers, rescue_reaches_the_sockets_of_a_worker_in_a_blocking_call)
{
    check_rescue(INTERRUPTIBLE);
}

Test(stuck_workers, rescue_reaches_the_sockets_of_a_worker_in_an_uninterruptible_call)
{
    check_rescue(UNINTERRUPTIBLE);
}

/* The stall begins in the same poll as the operations, before the driver has submitted any. */
WEFT_ASYNC(ssize_t, begin_and_get_stuck,
           ((struct visit, visit), (pending *, tasks), (struct stall *, stall)), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn_eager(weft_timeout(WEFT_MS(20), receive_and_drop(self->visit.ours)),
                              &self->tasks[0]),
             0);
    CHECK_EQ(weft_spawn_eager(send_sample(self->visit.ours, 0, 1), &self->tasks[1]), 0);
    get_stuck(self->stall);
    WEFT_RETURN(0);
}

Test(stuck_workers, rescue_reaches_operations_that_began_just_before_an_uninterruptible_call)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_ON);
    struct visit visit = open_visit(runtime);
    pending tasks[2];
    struct stall stall;

    prepare_stall(&stall, UNINTERRUPTIBLE);
    stall.task = BEGIN_ON(runtime, 0, begin_and_get_stuck(visit, tasks, &stall));
    await_stall(&stall);
    CHECK_EQ(finish(tasks[0]), -ETIMEDOUT);
    CHECK_EQ(finish(tasks[1]), 1);
    end_stall(&stall);
    stop_runtime(runtime);
}

Test(stuck_workers, a_free_receiver_takes_datagrams_while_another_waits_on_a_stuck_worker)
{
    weft_runtime *runtime = start_without_rescue();
    weft_address address;
    weft_socket shared = open_udp(&address);
    pending held = BEGIN_ON(runtime, 0, receive_and_drop(shared));
    int sender = socket(AF_INET, SOCK_DGRAM, 0);
    struct stall stall;

    settle_worker(runtime, 0);
    begin_stall(&stall, runtime, INTERRUPTIBLE);
    for (int round = 0; round < 3; round++) {
        pending other = BEGIN_ON(runtime, 1, receive_and_drop(shared));

        settle_worker(runtime, 1);
        CHECK_EQ(sendto(sender, "x", 1, 0, &address.any, address.length), 1);
        CHECK_EQ(finish(other), 1);
    }
    CHECK_EQ(weft_close(shared), 0);
    CHECK_EQ(try_to_bind(&address, SOCK_DGRAM), 0);
    end_stall(&stall);
    CHECK_EQ(finish(held), -ECANCELED);
    stop_runtime(runtime);
}
