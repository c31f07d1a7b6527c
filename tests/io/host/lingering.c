/* With SO_LINGER, the kernel's close waits until the peer has all that was sent. weft's must not,
 * and must lose nothing either. These peers read only after the close has returned. */
#include "io/host/host.h"

#include <pthread.h>

static const struct linger patient = {.l_onoff = 1, .l_linger = 600};

static void set_linger(int descriptor)
{
    CHECK_EQ(setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &patient, sizeof patient), 0);
}

static void set_linger_through_weft(weft_socket socket)
{
    CHECK_EQ(weft_socket_set_option(socket, SOL_SOCKET, SO_LINGER, &patient, sizeof patient), 0);
}

/* Sends until the peer's window and the socket's own queue are full, and gives how much went. */
WEFT_ASYNC(ssize_t, congest, ((weft_socket, socket)),
           (char data[65536]; size_t total; ssize_t sent;))
{
    WEFT_BEGIN;
    for (self->total = 0;; self->total += (size_t)self->sent) {
        make_sample(self->data, sizeof self->data, self->total);
        WEFT_AWAIT(self->sent,
                   weft_timeout(0, weft_send(self->socket, self->data, sizeof self->data)));
        if (self->sent < 0)
            WEFT_RETURN(self->sent == -ETIMEDOUT ? (ssize_t)self->total : self->sent);
    }
}

static size_t read_to_end(int descriptor)
{
    char data[65536];
    size_t total = 0;

    for (ssize_t length; (length = read(descriptor, data, sizeof data)) != 0; total += length)
        CHECK(length > 0 && is_sample(data, (size_t)length, total));
    return total;
}

/* There is one worker and no rescue, so nothing could cover for a close that waits. */
static weft_runtime *start_lone_worker(void)
{
    return START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF);
}

static void check_close_does_not_wait(weft_runtime *runtime, struct visit visit)
{
    ssize_t sent = CALL_ON(runtime, 0, congest(visit.ours));

    CHECK_EQ(CALL_ON(runtime, 0, close_handle(visit.ours.io)), 0);
    CHECK_EQ(CALL_ON(runtime, 0, sleep_repeatedly(5)), 0);
    CHECK_EQ(read_to_end(visit.theirs), sent);
    stop_runtime(runtime);
}

Test(lingering, a_close_does_not_wait_for_the_peer)
{
    weft_runtime *runtime = start_lone_worker();
    struct visit visit = open_visit(runtime);

    set_linger_through_weft(visit.ours);
    make_busy(runtime, visit);
    check_close_does_not_wait(runtime, visit);
}

Test(lingering, a_close_does_not_wait_when_the_option_was_set_on_the_descriptor)
{
    weft_runtime *runtime = start_lone_worker();
    struct visit visit = open_visit(runtime);

    set_linger(weft_descriptor(visit.ours));
    check_close_does_not_wait(runtime, visit);
}

Test(lingering, a_close_does_not_wait_when_the_socket_was_adopted_with_the_option)
{
    weft_runtime *runtime = start_lone_worker();
    weft_address address;
    weft_socket listener = open_listener(&address);
    int client = dial_directly(&address);
    struct visit visit;

    await_events(weft_descriptor(listener), POLLIN);
    visit.theirs = accept(weft_descriptor(listener), NULL, NULL);
    set_linger(client);
    CHECK_EQ(weft_socket_adopt(&visit.ours, client), 0);
    check_close_does_not_wait(runtime, visit);
}

static void check_accepted_close_does_not_wait(weft_socket listener, const weft_address *address)
{
    weft_runtime *runtime = start_lone_worker();
    struct visit visit = {.theirs = dial_directly(address)};

    CHECK_EQ(CALL_ON(runtime, 0, accept_into(listener, &visit.ours)), 0);
    check_close_does_not_wait(runtime, visit);
}

Test(lingering, a_close_does_not_wait_when_the_option_came_from_the_listener)
{
    weft_address address;
    weft_socket listener = open_listener(&address);

    set_linger_through_weft(listener);
    check_accepted_close_does_not_wait(listener, &address);
}

Test(lingering, a_close_does_not_wait_when_the_option_came_from_an_adopted_listener)
{
    weft_address address = private_address();
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    weft_socket listener;

    set_linger(descriptor);
    CHECK_EQ(bind(descriptor, &address.any, address.length), 0);
    CHECK_EQ(listen(descriptor, 1), 0);
    CHECK_EQ(weft_socket_adopt(&listener, descriptor), 0);
    CHECK_EQ(weft_socket_address(listener, &address), 0);
    check_accepted_close_does_not_wait(listener, &address);
}

Test(lingering, the_last_operation_to_leave_a_closed_socket_does_not_wait)
{
    weft_runtime *runtime = start_lone_worker();
    struct visit visit = open_visit(runtime);
    ssize_t sent = CALL_ON(runtime, 0, congest(visit.ours));
    pending reader = BEGIN_ON(runtime, 0, receive_and_drop(visit.ours));

    set_linger_through_weft(visit.ours);
    settle_worker(runtime, 0);
    CHECK_EQ(weft_close(visit.ours), 0);
    CHECK_EQ(finish(reader), -ECANCELED);
    CHECK_EQ(CALL_ON(runtime, 0, sleep_repeatedly(5)), 0);
    CHECK_EQ(read_to_end(visit.theirs), sent);
    stop_runtime(runtime);
}

static void *close_socket(void *socket)
{
    CHECK_EQ(weft_close(*(weft_socket *)socket), 0);
    return NULL;
}

Test(lingering, a_close_on_a_thread_of_the_host_does_not_wait)
{
    weft_runtime *runtime = start_lone_worker();
    struct visit visit = open_visit(runtime);
    ssize_t sent = CALL_ON(runtime, 0, congest(visit.ours));
    pthread_t closer;

    set_linger_through_weft(visit.ours);
    CHECK_EQ(pthread_create(&closer, NULL, close_socket, &visit.ours), 0);
    SPIN_UNTIL(pthread_tryjoin_np(closer, NULL) == 0);
    CHECK_EQ(read_to_end(visit.theirs), sent);
    stop_runtime(runtime);
}

/* The handle of a pollable is a duplicate, which may turn out to be the socket's last descriptor.
 */
Test(lingering, closing_a_pollable_that_outlived_its_socket_does_not_wait)
{
    weft_runtime *runtime = start_lone_worker();
    struct visit visit = open_visit(runtime);
    ssize_t sent = CALL_ON(runtime, 0, congest(visit.ours));
    int copy = dup(weft_descriptor(visit.ours));
    weft_pollable pollable;

    CHECK_EQ(weft_close(visit.ours), 0);
    set_linger(copy);
    CHECK_EQ(weft_pollable_open(&pollable, copy), 0);
    close(copy);
    CHECK_EQ(CALL_ON(runtime, 0, close_handle(pollable.io)), 0);
    CHECK_EQ(read_to_end(visit.theirs), sent);
    stop_runtime(runtime);
}
