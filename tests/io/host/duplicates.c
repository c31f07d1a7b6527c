/* The driver takes nothing that no task asked for, so a duplicate descriptor sees the truth. */
#include "io/host/host.h"

#include <sys/ioctl.h>

static int duplicate(weft_socket socket)
{
    int copy = fcntl(weft_descriptor(socket), F_DUPFD_CLOEXEC, 0);

    CHECK(copy >= 0);
    return copy;
}

Test(duplicates, a_successor_gets_every_connection_that_came_after_the_last_accept)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_address address;
    weft_socket listener = open_listener(&address);
    int successor = duplicate(listener), clients[20];

    for (int round = 0; round < 20; round++) {
        pending acceptor = BEGIN_ON(runtime, 0, accept_and_close(listener));

        settle_worker(runtime, 0);
        close(dial_directly(&address));
        CHECK_EQ(finish(acceptor), 0);
    }
    for (int i = 0; i < 20; i++)
        clients[i] = dial_directly(&address);
    settle_worker(runtime, 0);
    CHECK_EQ(weft_close(listener), 0);
    settle_worker(runtime, 0);
    for (int i = 0; i < 20; i++) {
        CHECK_EQ(await_events(successor, POLLIN), POLLIN);
        CHECK(accept(successor, NULL, NULL) >= 0);
        CHECK_EQ(events_of(clients[i], POLLIN), 0);
    }
    stop_runtime(runtime);
}

Test(duplicates, a_zero_time_out_accepts_what_poll_can_see_on_any_worker)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);

    for (int round = 0; round < 40; round++) {
        weft_address address;
        weft_socket listener = open_listener(&address);

        CHECK_EQ(
            CALL_ON(runtime, round % 2, weft_timeout(WEFT_US(200), accept_and_close(listener))),
            -ETIMEDOUT);

        int client = dial_directly(&address);
        CHECK_EQ(await_events(weft_descriptor(listener), POLLIN), POLLIN);
        CHECK_EQ(CALL_ON(runtime, round / 2 % 2, weft_timeout(0, accept_and_close(listener))), 0);
        CHECK_EQ(weft_close(listener), 0);
        close(client);
    }
    stop_runtime(runtime);
}

WEFT_ASYNC(ssize_t, await_input, ((weft_socket, socket)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_ready(self->socket, WEFT_READABLE));
    WEFT_RETURN(0);
}

Test(duplicates, input_that_nobody_asked_for_stays_in_a_busy_socket)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    struct visit visit = open_visit(runtime);
    int unread = -1;

    make_busy(runtime, visit);
    CHECK_EQ(write(visit.theirs, "later", 5), 5);
    CHECK_EQ(CALL_ON(runtime, 0, await_input(visit.ours)), 0);
    settle_worker(runtime, 0);
    CHECK_EQ(ioctl(weft_descriptor(visit.ours), FIONREAD, &unread), 0);
    CHECK_EQ(unread, 5);
    stop_runtime(runtime);
}

Test(duplicates, a_datagram_that_comes_after_a_time_out_stays_in_its_socket)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    weft_address address;
    weft_socket ours = open_udp(&address);
    int copy = duplicate(ours);
    char byte;

    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(1), receive_and_drop(ours))), -ETIMEDOUT);
    CHECK_EQ(sendto(copy, "x", 1, 0, &address.any, address.length), 1);
    settle_worker(runtime, 0);
    CHECK_EQ(await_events(copy, POLLIN), POLLIN);
    CHECK_EQ(recv(copy, &byte, 1, 0), 1);
    stop_runtime(runtime);
}

Test(duplicates, readiness_ends_when_a_duplicate_takes_the_input)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    struct visit visit = open_visit(runtime);
    int copy = duplicate(visit.ours);
    char byte;

    for (int round = 0; round < 8; round++) {
        CHECK_EQ(write(visit.theirs, "x", 1), 1);
        CHECK_EQ(CALL_ON(runtime, 0, await_input(visit.ours)), 0);
        CHECK_EQ(read(copy, &byte, 1), 1);
        CHECK_EQ(CALL_ON(runtime, round % 2, weft_timeout(0, await_input(visit.ours))), -ETIMEDOUT);
        CHECK_EQ(CALL_ON(runtime, round % 2, weft_timeout(0, receive_and_drop(visit.ours))),
                 -ETIMEDOUT);
    }
    stop_runtime(runtime);
}

Test(duplicates, a_zero_time_out_receives_what_poll_can_see_on_any_worker)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    struct visit visit = open_visit(runtime);

    for (int round = 0; round < 40; round++) {
        CHECK_EQ(
            CALL_ON(runtime, round % 2, weft_timeout(WEFT_US(200), receive_and_drop(visit.ours))),
            -ETIMEDOUT);
        CHECK_EQ(write(visit.theirs, "x", 1), 1);
        CHECK_EQ(await_events(weft_descriptor(visit.ours), POLLIN), POLLIN);
        CHECK_EQ(CALL_ON(runtime, round / 2 % 2, weft_timeout(0, receive_and_drop(visit.ours))), 1);
    }
    stop_runtime(runtime);
}

Test(duplicates, a_connection_outlives_its_handle_and_can_be_adopted_under_the_same_number)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    struct visit visit = open_visit(runtime);

    for (int round = 0; round < 8; round++) {
        int number = weft_descriptor(visit.ours), copy = duplicate(visit.ours);
        pending reader = BEGIN_ON(runtime, round % 2, receive_and_drop(visit.ours));

        settle_worker(runtime, round % 2);
        CHECK_EQ(write(visit.theirs, "x", 1), 1);
        CHECK_EQ(finish(reader), 1);
        CHECK_EQ(weft_close(visit.ours), 0);
        CHECK_EQ(events_of(visit.theirs, POLLIN), 0);
        CHECK_EQ(fcntl(copy, F_DUPFD_CLOEXEC, number), number);
        CHECK_EQ(weft_socket_adopt(&visit.ours, number), 0);
        close(copy);
    }
    stop_runtime(runtime);
}

static uint64_t system_calls_of_worker(const weft_runtime *runtime)
{
    weft_worker_metrics metrics;

    CHECK_EQ(weft_metrics_of_worker(runtime, 0, &metrics), 0);
    return metrics.system_calls;
}

/* An epoll set watches a socket until its last descriptor is closed, unless it is told to stop. */
Test(duplicates, traffic_on_a_duplicate_does_not_wake_the_runtime_once_the_handle_is_closed)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    struct visit visit = open_visit(runtime);
    int copy = duplicate(visit.ours);
    char byte;

    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(1), receive_and_drop(visit.ours))),
             -ETIMEDOUT);
    CHECK_EQ(weft_close(visit.ours), 0);
    await_idleness(runtime);

    uint64_t before = system_calls_of_worker(runtime);
    for (int i = 0; i < 200; i++) {
        CHECK_EQ(write(visit.theirs, "x", 1), 1);
        await_events(copy, POLLIN);
        usleep(100); /* A worker that was woken needs the chance to look. */
        CHECK_EQ(read(copy, &byte, 1), 1);
    }
    CHECK_AT_MOST(system_calls_of_worker(runtime) - before, 20);
    stop_runtime(runtime);
}

Test(duplicates, a_listener_that_two_runtimes_share_serves_whichever_still_accepts)
{
    weft_runtime *old = START_RUNTIME(.workers = 1), *fresh = START_RUNTIME(.workers = 1);
    weft_address address;
    weft_socket first = open_listener(&address), second;

    CHECK_EQ(weft_socket_adopt(&second, duplicate(first)), 0);
    CHECK_EQ(CALL_ON(old, 0, weft_timeout(WEFT_MS(1), accept_and_close(first))), -ETIMEDOUT);
    for (int round = 0; round < 20; round++) {
        pending acceptor = BEGIN_ON(fresh, 0, accept_and_close(second));

        settle_worker(fresh, 0);
        if (round == 10)
            weft_runtime_destroy(old);
        close(dial_directly(&address));
        CHECK_EQ(finish(acceptor), 0);
    }
    stop_runtime(fresh);
}
