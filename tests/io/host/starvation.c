/* One operation, or one long job of the driver's, must not keep another from its turn. */
#include "io/core/driver.h"
#include "io/host/host.h"

#include <sys/resource.h>

WEFT_ASYNC(int, be_ready, (), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(0);
}

/* Another task keeps the worker busy, so that a ring would leave each receive to a batch. */
WEFT_ASYNC(ssize_t, keep_busy, (), ())
{
    WEFT_BEGIN;
    for (;;)
        WEFT_TRY(weft_yield());
}

/* Each round withdraws the first branch before the worker has looked for events. */
#define SELECT_UNTIL_DONE(result, call)                                                       \
    for (self->round = 0, (result) = -ECANCELED; (result) == -ECANCELED; self->round++) {     \
        CHECK(self->round < 1000);                                                            \
        WEFT_AWAIT(                                                                           \
            weft_select_biased(WEFT_BRANCH(&(result), call), WEFT_BRANCH(NULL, be_ready()))); \
    }

WEFT_ASYNC(ssize_t, receive_beside_ready_branch, ((weft_socket, socket)),
           (int round; char byte; ssize_t length;))
{
    WEFT_BEGIN;
    SELECT_UNTIL_DONE(self->length, weft_recv(self->socket, &self->byte, 1));
    WEFT_RETURN(self->length);
}

WEFT_ASYNC(ssize_t, take_signal_beside_ready_branch, ((weft_signals, signals)),
           (int round, number;))
{
    WEFT_BEGIN;
    SELECT_UNTIL_DONE(self->number, weft_signals_next(self->signals));
    WEFT_RETURN(self->number);
}

Test(starvation, a_receive_or_a_signal_gets_through_beside_a_branch_that_is_always_ready)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF);
    struct visit visit = open_visit(runtime);
    pending other = BEGIN_ON(runtime, 0, keep_busy());
    weft_signals signals;

    CHECK_EQ(weft_signals_open(&signals, SIGUSR1), 0);
    for (int round = 0; round < 3; round++) {
        CHECK_EQ(write(visit.theirs, "x", 1), 1);
        await_events(weft_descriptor(visit.ours), POLLIN);
        CHECK_EQ(CALL_ON(runtime, 0, receive_beside_ready_branch(visit.ours)), 1);
        CHECK_EQ(kill(getpid(), SIGUSR1), 0);
        CHECK_EQ(CALL_ON(runtime, 0, take_signal_beside_ready_branch(signals)), SIGUSR1);
    }
    weft_cancel(other);
    CHECK_EQ(finish(other), -ECANCELED);
    stop_runtime(runtime);
}

WEFT_ASYNC(ssize_t, write_twice_at_once, ((weft_file, file)), (ssize_t first, second;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_join_all(WEFT_BRANCH(&self->first, weft_file_write(self->file, "a", 1, 0)),
                           WEFT_BRANCH(&self->second, weft_file_write(self->file, "b", 1, 0))));
    WEFT_RETURN(self->first < 0 ? self->first : self->second);
}

/* The second must wait for its turn, and epoll refuses to watch such a device. */
Test(starvation, two_operations_at_once_on_dev_null_both_succeed)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_file file;

    CHECK_EQ(weft_file_adopt(&file, open("/dev/null", O_WRONLY)), 0);
    for (int round = 0; round < 50; round++)
        CHECK_EQ(CALL_ON(runtime, 0, write_twice_at_once(file)), 1);
    stop_runtime(runtime);
}

WEFT_ASYNC(ssize_t, await_readable, ((weft_socket, socket)), (int ready;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->ready, weft_ready(self->socket, WEFT_READABLE));
    WEFT_RETURN(self->ready);
}

/* A transmit timestamp goes to the error queue, and leaves a receive with nothing to take. */
Test(starvation, readiness_reports_an_error_queue_although_a_receive_would_block)
{
    const int stamps = 1 << 1 | 1 << 4; /* SOF_TIMESTAMPING_TX_SOFTWARE and _SOFTWARE */
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_address address, elsewhere;
    weft_socket socket = open_udp(&address);

    open_udp(&elsewhere);
    CHECK_EQ(weft_socket_set_option(socket, SOL_SOCKET, SO_TIMESTAMPING, &stamps, sizeof stamps),
             0);

    pending waiter = BEGIN_ON(runtime, 0, await_readable(socket));
    settle_worker(runtime, 0);

    /* The one that was refused last is the first to try again. */
    pending reader = BEGIN_ON(runtime, 0, receive_and_drop(socket));
    settle_worker(runtime, 0);
    CHECK_EQ(sendto(weft_descriptor(socket), "x", 1, 0, &elsewhere.any, elsewhere.length), 1);
    CHECK_EQ(finish(waiter), WEFT_READABLE);
    CHECK_EQ(CALL_ON(runtime, 0, await_readable(socket)), WEFT_READABLE);
    CHECK_EQ(weft_close(socket), 0);
    CHECK_EQ(finish(reader), -ECANCELED);
    stop_runtime(runtime);
}

enum {
    SOCKETS = 3000,
    TICKERS = 20
};

static weft_socket sockets[SOCKETS];
static pending readers[SOCKETS], tickers[TICKERS];

/* A retiring worker fires its timers between the steps of its hand-over. Gives how many it takes.
 */
WEFT_ASYNC(ssize_t, count_steps_of_hand_over, (), ())
{
    struct weft__driver *driver = &weft__own_driver()->driver;

    WEFT_BEGIN;
    for (int i = 0; i < SOCKETS; i++)
        CHECK_EQ(weft_spawn_eager(receive_and_drop(sockets[i]), &readers[i]), 0);
    WEFT_AWAIT(settle());

    ssize_t steps = 1;
    for (; !driver->methods->hand_over(driver); steps++)
        driver->methods->flush(driver);
    WEFT_RETURN(steps);
}

WEFT_ASYNC(ssize_t, start_tickers_and_retire, (), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < TICKERS; i++)
        CHECK_EQ(weft_spawn_eager(sleep_repeatedly(1 + i), &tickers[i]), 0);
    WEFT_RETURN(weft_worker_retire(weft_runtime_current(), 0));
}

Test(starvation, a_retiring_worker_hands_thousands_of_sockets_over_in_steps_between_its_timers)
{
    struct rlimit limit;

    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = SOCKETS + 100;
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
        cr_skip_test("this needs %d descriptors", SOCKETS + 100);

    weft_runtime *runtime = START_RUNTIME(.workers = 2, .policy = WEFT_POLICY_THREAD_PER_CORE,
                                          .rescue = WEFT_SWITCH_OFF);
    for (int i = 0; i < SOCKETS; i += 2)
        CHECK_EQ(weft_socket_pair(&sockets[i], &sockets[i + 1]), 0);
    CHECK(CALL_ON(runtime, 0, count_steps_of_hand_over()) >= SOCKETS / 500);
    await_idleness(runtime);

    int threads = count_threads();
    CHECK_EQ(CALL_ON(runtime, 0, start_tickers_and_retire()), 0);
    for (int i = 0; i < TICKERS; i++)
        CHECK_EQ(finish(tickers[i]), 0);
    SPIN_UNTIL(count_threads() < threads);
    for (int i = 0; i < SOCKETS; i++)
        CHECK_EQ(write(weft_descriptor(sockets[i]), "x", 1), 1);
    for (int i = 0; i < SOCKETS; i++)
        CHECK_EQ(finish(readers[i]), 1);
    stop_runtime(runtime);
}
