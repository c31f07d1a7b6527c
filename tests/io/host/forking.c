/* A forked child and its parent share sockets, and neither's runtime may harm the other's. */
#include "io/host/host.h"

/* A runtime on which one task waits for a connection and another for input. */
struct server {
    weft_runtime *runtime;
    weft_address address;
    weft_socket listener;
    struct visit visit;
    pending acceptor, reader;
};

static struct server start_server(void)
{
    struct server server = {.runtime = START_RUNTIME(.workers = 2)};

    server.listener = open_listener(&server.address);
    server.visit = open_visit(server.runtime);
    make_busy(server.runtime, server.visit);
    server.acceptor = BEGIN_ON(server.runtime, 0, accept_and_close(server.listener));
    server.reader = BEGIN_ON(server.runtime, 0, receive_and_drop(server.visit.ours));
    settle_worker(server.runtime, 0);
    await_idleness(server.runtime); /* A child must not inherit a lock that is held. */
    return server;
}

static void check_server_still_serves(struct server *server)
{
    CHECK(!weft_is_finished(server->acceptor) && !weft_is_finished(server->reader));
    CHECK_EQ(events_of(server->visit.theirs, POLLIN), 0);
    close(dial_directly(&server->address));
    CHECK_EQ(finish(server->acceptor), 0);
    CHECK_EQ(write(server->visit.theirs, "x", 1), 1);
    CHECK_EQ(finish(server->reader), 1);
    stop_runtime(server->runtime);
}

Test(forking, a_child_s_close_leaves_a_listener_from_before_any_runtime_listening,
     CHILD_STARTS_THREADS)
{
    weft_address address;
    weft_socket listener = open_listener(&address);
    pid_t child = fork_child();
    weft_runtime *runtime = START_RUNTIME(.workers = 1);

    if (child == 0) {
        CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(1), accept_and_close(listener))),
                 -ETIMEDOUT);
        CHECK_EQ(CALL_ON(runtime, 0, close_handle(listener.io)), 0);
        weft_runtime_destroy(runtime);
        _exit(0);
    }
    check_child(child);
    close(dial_directly(&address));
    CHECK_EQ(CALL_ON(runtime, 0, accept_and_close(listener)), 0);
    stop_runtime(runtime);
}

Test(forking, children_that_share_a_listener_each_take_only_what_they_accept, CHILD_STARTS_THREADS)
{
    weft_address address;
    weft_socket listener = open_listener(&address);
    pid_t children[4];
    char byte;

    for (int i = 0; i < 4; i++) {
        if ((children[i] = fork_child()) == 0) {
            weft_runtime *runtime = START_RUNTIME(.workers = 1);

            for (int round = 0; round < 5; round++)
                CHECK_EQ(CALL_ON(runtime, 0, accept_and_close(listener)), 0);
            weft_runtime_destroy(runtime);
            _exit(0);
        }
    }
    for (int i = 0; i < 4 * 5; i++) {
        int client = dial_directly(&address);

        await_events(client, POLLIN);
        CHECK_EQ(read(client, &byte, 1), 0);
        close(client);
    }
    for (int i = 0; i < 4; i++)
        check_child(children[i]);
}

/* The child shares the parent's epoll sets, so a removal from one would deafen the parent. */
Test(forking, a_child_s_close_of_handles_in_use_leaves_the_parent_serving)
{
    struct server server = start_server();
    pid_t child = fork_child();

    if (child == 0) {
        weft_close(server.listener);
        weft_close(server.visit.ours);
        _exit(0);
    }
    check_child(child);
    check_server_still_serves(&server);
}

Test(forking, a_child_s_close_of_an_idle_handle_leaves_the_parent_able_to_wait_on_it)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    struct visit visit = open_visit(runtime);

    make_busy(runtime, visit);
    await_idleness(runtime);

    pid_t child = fork_child();
    if (child == 0) {
        weft_close(visit.ours);
        _exit(0);
    }
    check_child(child);

    pending reader = BEGIN_ON(runtime, 0, receive_and_drop(visit.ours));
    settle_worker(runtime, 0);
    CHECK_EQ(write(visit.theirs, "x", 1), 1);
    CHECK_EQ(finish(reader), 1);
    stop_runtime(runtime);
}

Test(forking, a_child_s_runtime_can_use_handles_that_its_parent_is_waiting_on, CHILD_STARTS_THREADS)
{
    struct server server = start_server();
    pid_t child = fork_child();
    char byte;

    if (child == 0) {
        weft_runtime *runtime = START_RUNTIME(.workers = 2);

        CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(1), accept_and_close(server.listener))),
                 -ETIMEDOUT);
        CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(1), receive_and_drop(server.visit.ours))),
                 -ETIMEDOUT);
        CHECK_EQ(CALL_ON(runtime, 1, send_sample(server.visit.ours, 0, 1)), 1);
        weft_runtime_destroy(runtime);
        _exit(0);
    }
    check_child(child);
    await_events(server.visit.theirs, POLLIN);
    CHECK_EQ(read(server.visit.theirs, &byte, 1), 1);
    check_server_still_serves(&server);
}

Test(forking, a_child_can_adopt_and_close_duplicates_of_what_it_inherited, CHILD_STARTS_THREADS)
{
    struct server server = start_server();
    int copies[] = {dup(weft_descriptor(server.listener)), dup(weft_descriptor(server.visit.ours))};
    pid_t child = fork_child();
    char byte;

    if (child == 0) {
        weft_runtime *runtime = START_RUNTIME(.workers = 1);
        weft_socket listener, connection;

        CHECK_EQ(weft_socket_adopt(&listener, copies[0]), 0);
        CHECK_EQ(weft_socket_adopt(&connection, copies[1]), 0);
        CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(1), accept_and_close(listener))),
                 -ETIMEDOUT);
        CHECK_EQ(CALL_ON(runtime, 0, send_sample(connection, 0, 1)), 1);
        weft_runtime_destroy(runtime);
        _exit(0);
    }
    check_child(child);
    await_events(server.visit.theirs, POLLIN);
    CHECK_EQ(read(server.visit.theirs, &byte, 1), 1);
    check_server_still_serves(&server);
}

Test(forking, a_child_reads_the_input_that_its_parent_left_in_a_busy_socket)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    struct visit visit = open_visit(runtime);
    char text[8];

    make_busy(runtime, visit);
    CHECK_EQ(write(visit.theirs, "later", 5), 5);
    settle_worker(runtime, 0);

    int descriptor = weft_descriptor(visit.ours);
    pid_t child = fork_child();
    if (child == 0) {
        await_events(descriptor, POLLIN);
        CHECK_EQ(read(descriptor, text, sizeof text), 5);
        _exit(0);
    }
    check_child(child);
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(0, receive_and_drop(visit.ours))), -ETIMEDOUT);
    stop_runtime(runtime);
}

enum {
    PAIRS = 16 /* Enough to reuse every number that the parent had. */
};

/* As a daemon does, the child first closes all that it inherited, behind weft's back. */
static void check_numbers_can_be_reused(bool adopts)
{
    struct server server = start_server();
    pid_t child = fork_child();

    if (child == 0) {
        weft_socket pairs[PAIRS][2];
        int ends[2];

        for (int descriptor = 3; descriptor < 256; descriptor++)
            close(descriptor);
        for (int i = 0; i < PAIRS; i++) {
            if (adopts) {
                CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
                CHECK_EQ(weft_socket_adopt(&pairs[i][0], ends[0]), 0);
                CHECK_EQ(weft_socket_adopt(&pairs[i][1], ends[1]), 0);
            } else {
                CHECK_EQ(weft_socket_pair(&pairs[i][0], &pairs[i][1]), 0);
            }
        }
        /* These name numbers that are in use again, and must not close their new owners. */
        weft_close(server.listener);
        weft_close(server.visit.ours);

        weft_runtime *runtime = START_RUNTIME(.workers = 1);
        for (int i = 0; i < 2 * PAIRS; i++) {
            pending reader = BEGIN_ON(runtime, 0, receive_and_drop(pairs[i / 2][i % 2]));

            settle_worker(runtime, 0);
            CHECK_EQ(CALL_ON(runtime, 0, send_sample(pairs[i / 2][!(i % 2)], 0, 1)), 1);
            CHECK_EQ(finish(reader), 1);
        }
        weft_runtime_destroy(runtime);
        _exit(0);
    }
    check_child(child);
    check_server_still_serves(&server);
}

Test(forking, a_child_that_closed_everything_can_make_sockets, CHILD_STARTS_THREADS)
{
    check_numbers_can_be_reused(false);
}

Test(forking, a_child_that_closed_everything_can_adopt_sockets, CHILD_STARTS_THREADS)
{
    check_numbers_can_be_reused(true);
}

Test(forking, a_child_cannot_adopt_a_descriptor_whose_inherited_handle_it_uses,
     CHILD_STARTS_THREADS)
{
    weft_address address;
    weft_socket listener = open_listener(&address), again;
    pid_t child = fork_child();

    if (child == 0) {
        weft_runtime *runtime = START_RUNTIME(.workers = 1);
        pending acceptor = BEGIN_ON(runtime, 0, accept_and_close(listener));

        settle_worker(runtime, 0);
        CHECK_EQ(weft_socket_adopt(&again, weft_descriptor(listener)), -EEXIST);
        close(dial_directly(&address));
        CHECK_EQ(finish(acceptor), 0);
        _exit(0);
    }
    check_child(child);
}

/* With rescue off, a second worker waits on a hidden duplicate of the listener. The child cannot
 * know of that descriptor, so it may close it along with the rest and use its number again. */
static void check_replica_s_number_can_be_reused(bool accepts)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);
    weft_address address;
    weft_socket listener = open_listener(&address);
    pending acceptors[2];

    acceptors[0] = BEGIN_ON(runtime, 0, accept_and_close(listener));
    settle_worker(runtime, 0);
    settle_worker(runtime, 1);

    int number = dup(STDERR_FILENO);
    close(number);
    acceptors[1] = BEGIN_ON(runtime, 1, accept_and_close(listener));
    settle_worker(runtime, 1);
    await_idleness(runtime);
    CHECK(fcntl(number, F_GETFD) >= 0);

    pid_t child = fork_child();
    if (child == 0) {
        CHECK_EQ(dup2(open("/dev/null", O_RDONLY), number), number);
        if (accepts) {
            weft_runtime *own = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);

            (void)BEGIN_ON(own, 0, accept_and_close(listener));
            settle_worker(own, 0);
            CHECK_EQ(CALL_ON(own, 1, weft_timeout(WEFT_MS(1), accept_and_close(listener))),
                     -ETIMEDOUT);
        }
        CHECK_EQ(weft_close(listener), 0);
        CHECK(fcntl(number, F_GETFD) >= 0);
        _exit(0);
    }
    check_child(child);
    close(dial_directly(&address));
    close(dial_directly(&address));
    CHECK_EQ(finish(acceptors[0]), 0);
    CHECK_EQ(finish(acceptors[1]), 0);
    stop_runtime(runtime);
}

Test(forking, a_child_s_close_of_a_listener_spares_a_file_with_its_replica_s_number)
{
    check_replica_s_number_can_be_reused(false);
}

Test(forking, a_child_never_accepts_on_a_file_with_a_replica_s_number, CHILD_STARTS_THREADS)
{
    check_replica_s_number_can_be_reused(true);
}
