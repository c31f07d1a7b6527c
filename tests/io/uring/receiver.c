/* How read-ahead starts and ends: time-outs, closing, moving, shortage and the end of a stream. */
#include "io/uring/ahead.h"

static WEFT_HANDLE(int) start_sleeper(struct feed *feed)
{
    WEFT_HANDLE(int) reader;

    CHECK_EQ(weft_runtime_spawn(feed->runtime, take(feed), &reader), 0);
    SPIN_UNTIL(has_sleeper(feed));
    return reader;
}

WEFT_ASYNC(int, take_after_polls_of, ((struct feed *, feed), (weft_time, work)), (int length;))
{
    WEFT_BEGIN;
    supply(self->feed, 10);
    weft__worker_of(weft__here)->mean_work = self->work;
    WEFT_AWAIT(self->length, take(self->feed));
    WEFT_RETURN(self->length);
}

Test(receiver, starts_only_after_short_messages_in_a_row_and_beside_short_polls)
{
    struct feed feed = START_FEED(.workers = 1);

    CHECK_RUN(feed, weft_timeout(0, take(&feed)), -ETIMEDOUT);
    weft__messages_before_reading_ahead = 8;
    for (int i = 0; i < 8; i++) {
        CHECK_RUN(feed, take_after_polls_of(&feed, 0), 10);
        cr_assert(!is_read_ahead(&feed));
    }
    CHECK_RUN(feed, take_after_polls_of(&feed, WEFT_MS(1)), 10);
    cr_assert(!is_read_ahead(&feed));
    CHECK_RUN(feed, take_after_polls_of(&feed, 0), 10);
    cr_assert(is_request_running(&feed));
    stop_feed(&feed);
}

Test(receiver, a_cancelled_receive_leaves_it_running_and_loses_nothing)
{
    struct feed feed = START_FEED(.workers = 1);
    WEFT_HANDLE(int) reader = start_sleeper(&feed);

    weft_cancel(reader);
    CHECK_JOIN(&reader, -ECANCELED);
    supply_ahead(&feed, 10);
    CHECK_RUN(feed, take(&feed), 10);
    CHECK_RUN(feed, weft_timeout(WEFT_MS(1), take(&feed)), -ETIMEDOUT);
    cr_assert(!is_request_running(&feed));
    stop_feed(&feed);
}

/* If the budget runs out, the batch ends too, so the deadline is noticed during the pause. */
WEFT_ASYNC(int, take_on_a_budget, ((struct feed *, feed), (int, budget)), (int length;))
{
    WEFT_BEGIN;
    usleep(2000);
    weft__here->budget = self->budget;
    weft__here->yield = WEFT__YIELD_FOR_SLICE;
    WEFT_AWAIT(self->length, take(self->feed));
    WEFT_RETURN(self->length);
}

WEFT_ASYNC(int, take_without_waiting, ((struct feed *, feed)), (int budget;))
{
    WEFT_BEGIN;
    for (self->budget = 0; self->budget < 4; self->budget++) {
        CHECK_AWAIT(weft_timeout(0, take(self->feed)), -ETIMEDOUT);
        supply(self->feed, 7);
        SPIN_UNTIL(bytes_in_kernel(self->feed) == 7);
        CHECK_AWAIT(weft_timeout(0, take_on_a_budget(self->feed, self->budget)), 7);
    }
    WEFT_RETURN(0);
}

Test(receiver, a_time_out_of_zero_still_takes_what_is_there)
{
    struct feed feed = START_FEED(.workers = 1);

    supply_ahead(&feed, 3);
    CHECK_RUN(feed, weft_timeout(0, take(&feed)), 3);
    CHECK_RUN(feed, take_without_waiting(&feed), 0);
    stop_feed(&feed);
}

static void check_peer_sees_the_end(const struct feed *feed)
{
    char byte;

    CHECK_EQ(poll(&(struct pollfd){feed->link.theirs, POLLIN, 0}, 1, 10000), 1);
    CHECK_EQ(read(feed->link.theirs, &byte, 1), 0);
}

Test(receiver, a_close_from_another_thread_ends_the_reader_and_the_connection)
{
    struct feed feed = START_FEED(.workers = 1);
    WEFT_HANDLE(int) reader = start_sleeper(&feed);

    cr_assert_eq(weft_close(feed.link.ours), 0);
    CHECK_JOIN(&reader, -ECANCELED);
    check_peer_sees_the_end(&feed);
    stop_feed(&feed);
}

WEFT_ASYNC(int, close_feed, ((struct feed *, feed)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(weft_close(self->feed->link.ours));
}

Test(receiver, a_close_by_the_last_task_on_the_callers_thread_ends_the_connection)
{
    struct feed feed = START_FEED(.on_caller_thread = true);

    CHECK_RUN(feed, close_feed(&feed), 0);
    check_peer_sees_the_end(&feed);
    stop_feed(&feed);
}

Test(receiver, a_close_after_block_on_has_returned_ends_the_connection)
{
    struct feed feed = START_FEED(.on_caller_thread = true);

    cr_assert_eq(weft_close(feed.link.ours), 0);
    check_peer_sees_the_end(&feed);
    stop_feed(&feed);
}

Test(receiver, destroying_the_runtime_ends_it_and_frees_the_backlog)
{
    struct feed feed = START_FEED(.workers = 1);

    supply_ahead(&feed, 10);
    stop_runtime(feed.runtime);
    check_peer_sees_the_end(&feed);
}

static void *release_later(void *handle)
{
    usleep(20000);
    weft__handle_release(handle);
    return NULL;
}

/* As a thread in the middle of weft_socket_set_option does. */
Test(receiver, a_thread_that_still_uses_the_socket_holds_up_the_runtimes_end)
{
    struct feed feed = START_FEED(.workers = 1);
    pthread_t thread;

    supply_ahead(&feed, 10);
    cr_assert_eq(
        pthread_create(&thread, NULL, release_later, weft__handle_retain(feed.link.ours.io)), 0);
    stop_runtime(feed.runtime);
    pthread_join(thread, NULL);
    check_peer_sees_the_end(&feed);
}

static void take_on(struct feed *feed, int worker, size_t size)
{
    WEFT_HANDLE(int) reader;

    CHECK_EQ(weft_spawn_to(feed->runtime, worker, take(feed), &reader), 0);
    SPIN_UNTIL(operations_on(feed->link.ours.io) == 1);
    supply(feed, size);
    CHECK_JOIN(&reader, (int)size);
}

Test(receiver, follows_the_socket_from_worker_to_worker)
{
    struct feed feed = START_FEED(.workers = 2, .ring_entries = 1);
    int running = 0;

    for (int round = 0; round < 200; round++) {
        take_on(&feed, round / 3 % 2, 5);
        running += is_request_running(&feed);
    }
    cr_assert_gt(running, 0);
    stop_feed(&feed);
}

Test(receiver, outlives_the_retirement_of_its_worker)
{
    struct feed feed = START_FEED(.workers = 1, .max_workers = 2);

    supply_ahead(&feed, 10);
    cr_assert_geq(weft_worker_add(feed.runtime), 0);
    cr_assert_eq(weft_worker_retire(feed.runtime, 0), 0);
    SPIN_UNTIL(!is_request_running(&feed));
    supply(&feed, 20);
    CHECK_RUN(feed, catch_up(&feed), 0);
    stop_feed(&feed);
}

Test(receiver, a_sleeper_outlives_the_retirement_of_its_worker)
{
    struct feed feed = START_FEED(.workers = 1, .max_workers = 2);
    WEFT_HANDLE(int) reader = start_sleeper(&feed);

    cr_assert_geq(weft_worker_add(feed.runtime), 0);
    cr_assert_eq(weft_worker_retire(feed.runtime, 0), 0);
    SPIN_UNTIL(!has_sleeper(&feed));
    supply(&feed, 20);
    CHECK_JOIN(&reader, 20);
    stop_feed(&feed);
}

Test(receiver, is_rescued_from_a_stuck_worker)
{
    struct feed feed = START_FEED(.workers = 1, .rescue = WEFT_SWITCH_ON);
    WEFT_HANDLE(int) reader = start_sleeper(&feed);
    atomic_int is_stuck = 0, may_go = 0;

    cr_assert_eq(weft_spawn_to(feed.runtime, 0, spin_until(&is_stuck, &may_go, 1), NULL), 0);
    SPIN_UNTIL(is_stuck);
    supply(&feed, 10);
    CHECK_JOIN(&reader, 10);
    CHECK_RUN(feed, weft_timeout(0, take(&feed)), -ETIMEDOUT);
    supply(&feed, 10);
    CHECK_RUN(feed, take(&feed), 10);
    may_go = 1;
    stop_feed(&feed);
}

/* The worker does not poll until the bytes and the end have both come. */
WEFT_ASYNC(int, end_behind_bytes, ((struct feed *, feed), (bool, resets)), ())
{
    struct feed *feed = self->feed;

    WEFT_BEGIN;
    supply(feed, 10);
    CHECK_EQ(setsockopt(feed->link.theirs, SOL_SOCKET, SO_LINGER, &(struct linger){self->resets, 0},
                        sizeof(struct linger)),
             0);
    close(feed->link.theirs);
    feed->link.theirs = -1;
    WEFT_RETURN(0);
}

static void check_ending(bool resets)
{
    struct feed feed = START_FEED(.workers = 1);

    for (int round = 0; round < 100; round++) {
        /* From another thread, the two can come while the worker is still waking. */
        if (round % 2) {
            CHECK_RUN(feed, end_behind_bytes(&feed, resets), 0);
        } else {
            weft_runtime *peer = START_RUNTIME(.on_caller_thread = true);

            RUN_ON(peer, end_behind_bytes(&feed, resets));
            weft_runtime_destroy(peer);
        }
        SPIN_UNTIL(!is_request_running(&feed));
        CHECK_RUN(feed, take(&feed), 10);
        CHECK_RUN(feed, take(&feed), resets ? -ECONNRESET : 0);
        CHECK_RUN(feed, take(&feed), 0);
        close_link(feed.link);
        feed = add_feed(feed.runtime);
    }
    stop_feed(&feed);
}

Test(receiver, the_end_of_the_stream_comes_after_its_bytes)
{
    check_ending(false);
}

Test(receiver, a_reset_comes_once_and_after_its_bytes)
{
    check_ending(true);
}

Test(receiver, a_trickle_that_nobody_reads_is_left_in_the_kernel)
{
    struct feed feed = START_FEED(.workers = 1);

    for (int i = 0; i < 4; i++)
        supply_ahead(&feed, 1);
    SPIN_UNTIL(!is_request_running(&feed));
    supply(&feed, 100);
    SPIN_UNTIL(bytes_in_kernel(&feed) == 100);
    CHECK_RUN(feed, catch_up(&feed), 0);
    stop_feed(&feed);
}

Test(receiver, a_flood_that_nobody_reads_is_pushed_back)
{
    struct feed feed = START_FEED(.workers = 1);
    long long before = test_memory.bytes;
    char data[48 * 1024];

    for (ssize_t sent = 0; sent >= 0; feed.sent += sent > 0 ? (size_t)sent : 0) {
        cr_assert_lt(feed.sent, 256 * MEGABYTE);
        fill_pattern(data, sizeof data, feed.sent);
        sent = send(feed.link.theirs, data, sizeof data, MSG_DONTWAIT);
    }
    SPIN_UNTIL(!is_request_running(&feed));
    cr_assert_leq(test_memory.bytes - before, (long long)(4 * MEGABYTE));
    CHECK_RUN(feed, catch_up(&feed), 0);
    stop_feed(&feed);
}

enum {
    CROWD = 100 /* more than a new ring has buffers, or one of a single entry has completions */
};

WEFT_ASYNC(void, supply_all, ((struct feed *, feeds)), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < 3 * CROWD; i++)
        supply(&self->feeds[i % CROWD], 10);
    WEFT_RETURN();
}

static void check_burst(unsigned ring_entries)
{
    struct feed feeds[CROWD] = {START_FEED(.workers = 1, .ring_entries = ring_entries)};
    int running = 0;

    for (int i = 1; i < CROWD; i++)
        feeds[i] = add_feed(feeds[0].runtime);
    RUN_ON(feeds[0].runtime, supply_all(feeds));
    do {
        pause_briefly();
        running = 0;
        for (int i = 0; i < CROWD; i++)
            running += is_request_running(&feeds[i]);
    } while (running == CROWD);
    for (int i = CROWD - 1; i >= 0; i--) {
        CHECK_RUN(feeds[i], catch_up(&feeds[i]), 0);
        if (i > 0)
            close_link(feeds[i].link);
    }
    stop_feed(&feeds[0]);
}

Test(receiver, a_burst_that_uses_up_the_buffers_loses_nothing)
{
    check_burst(0);
}

Test(receiver, a_burst_that_fills_the_completion_queue_loses_nothing)
{
    check_burst(1);
}
