/* The test runtime: virtual time, replay and deadlock reports. */
#include "reports.h"

#include <criterion/redirect.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define HOUR WEFT_SECONDS(3600)
#define START_TEST(...) start_test((weft_test_options){__VA_ARGS__})

static weft_runtime *start_test(weft_test_options options)
{
    weft_runtime *runtime;

    cr_assert_eq(weft_test_runtime_create(&runtime, &options), 0, "%s",
                 weft_runtime_create_error());
    return runtime;
}

/* Gives the virtual time that a call with no result takes. */
#define TIME_OF(call, ...)                                 \
    ({                                                     \
        weft_runtime *timed = START_TEST(__VA_ARGS__);     \
        cr_assert_eq(weft_block_on(timed, call, NULL), 0); \
        weft_time elapsed = weft_test_elapsed(timed);      \
        weft_runtime_destroy(timed);                       \
        elapsed;                                           \
    })

WEFT_ASYNC(void, time_out_often, ((int, left)), ())
{
    WEFT_BEGIN;
    while (self->left-- > 0)
        CHECK_AWAIT(weft_timeout(WEFT_SECONDS(1), weft_sleep(WEFT_SECONDS(2))), -ETIMEDOUT);
    WEFT_RETURN();
}

Test(virtual_time, an_hour_of_time_outs_takes_exactly_an_hour)
{
    cr_assert_eq(TIME_OF(time_out_often(3600)), HOUR);
}

WEFT_ASYNC(void, tick_on_time, (), (weft_interval interval; weft_time start; int ticks;))
{
    WEFT_BEGIN;
    self->interval = (weft_interval){.period = WEFT_MS(10)};
    self->start = weft_now();
    for (self->ticks = 1; self->ticks <= 1000; self->ticks++) {
        CHECK_AWAIT(weft_tick(&self->interval), 0);
        CHECK_EQ(weft_now() - self->start, self->ticks * WEFT_MS(10));
        CHECK_AWAIT(weft_sleep(WEFT_MS(3)), 0);
    }
    WEFT_RETURN();
}

Test(virtual_time, an_interval_does_not_drift_in_a_thousand_ticks)
{
    cr_assert_eq(TIME_OF(tick_on_time()), WEFT_MS(10003));
}

WEFT_ASYNC(void, sleep_in_full, ((weft_time, duration)), (weft_time due;))
{
    WEFT_BEGIN;
    self->due = weft_after(self->duration);
    CHECK_AWAIT(weft_sleep(self->duration), 0);
    CHECK(weft_now() >= self->due && weft_now() < self->due + WEFT_US(5));
    WEFT_RETURN();
}

WEFT_ASYNC(void, sleep_in_crowd, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    for (weft_time i = 0; i < 2000; i++)
        CHECK_EQ(weft_scope_spawn(self->scope, sleep_in_full(i * i * i * i)), 0);
    WEFT_RETURN();
}

Test(virtual_time, no_sleep_ends_early_whatever_its_length)
{
    cr_assert_eq(TIME_OF(sleep_in_crowd()), 1999LL * 1999 * 1999 * 1999);
}

Test(virtual_time, passes_beside_a_task_that_never_rests)
{
    cr_assert_eq(TIME_OF(weft_timeout(WEFT_MS(150), yield_until_cancelled())), WEFT_MS(150));
    cr_assert_eq(TIME_OF(weft_timeout(0, yield_until_cancelled())), 0);
}

Test(virtual_time, measures_a_shutdowns_time_out)
{
    weft_runtime *runtime = START_TEST();

    cr_assert_eq(weft_runtime_spawn(runtime, give_later(0, 2 * HOUR), NULL), 0);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, HOUR), -ETIMEDOUT);
    cr_assert_eq(weft_test_elapsed(runtime), HOUR);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, WEFT_FOREVER), 0);
    cr_assert_eq(weft_test_elapsed(runtime), 2 * HOUR);
    weft_runtime_destroy(runtime);
}

struct story {
    char text[256];
    int length;
};

WEFT_BLOCKING(int, pause_for, ((unsigned, microseconds)))
{
    return usleep(microseconds);
}

WEFT_ASYNC(void, note_if_first, ((struct story *, story), (char, digit)), ())
{
    WEFT_BEGIN;
    if (!weft_cancelled())
        self->story->text[self->story->length++] = self->digit;
    WEFT_RETURN();
}

WEFT_ASYNC(void, tell, ((struct story *, story), (char, letter)),
           (int round; WEFT_HANDLE(int) job;))
{
    WEFT_BEGIN;
    for (self->round = 0; self->round < 4; self->round++) {
        self->story->text[self->story->length++] = self->letter;
        WEFT_AWAIT(weft_select(WEFT_BRANCH(NULL, note_if_first(self->story, '1')),
                               WEFT_BRANCH(NULL, note_if_first(self->story, '2'))));
        /* How long a job really takes must not matter. */
        CHECK_EQ(weft_spawn_blocking(weft_runtime_current(), pause_for(real_time() % 2 * 100),
                                     &self->job),
                 0);
        CHECK_AWAIT(weft_join(&self->job, NULL), 0);
        CHECK_AWAIT(weft_sleep(WEFT_MS(self->round % 2)), 0);
    }
    WEFT_RETURN();
}

static struct story story_of(uint64_t seed)
{
    weft_runtime *runtime = START_TEST(.seed = seed, .job_patience = PATIENCE);
    struct story story = {0};

    for (int i = 0; i < 3; i++) {
        cr_assert_eq(weft_runtime_spawn(runtime, tell(&story, (char)('a' + i)), NULL), 0);
        cr_assert_eq(weft_spawn_to(runtime, 0, tell(&story, (char)('A' + i)), NULL), 0);
    }
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, HOUR), 0);
    weft_runtime_destroy(runtime);
    cr_assert_eq(story.length, 48);
    return story;
}

Test(replay, a_seed_repeats_polls_selects_and_jobs_and_another_does_not)
{
    struct story previous = {0};

    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct story first = story_of(seed), again = story_of(seed);

        cr_assert_str_eq(first.text, again.text);
        cr_assert_str_neq(first.text, previous.text);
        cr_assert(strchr(first.text, '1') && strchr(first.text, '2'), "%s", first.text);
        previous = first;
    }
}

Test(replay, the_environment_gives_the_seed_unless_the_test_does)
{
    struct story seven = story_of(7), eight = story_of(8);
    weft_runtime *runtime;

    setenv("WEFT_SEED", "7", 1);

    struct story by_default = story_of(0), chosen = story_of(8);
    cr_assert_str_eq(by_default.text, seven.text);
    cr_assert_str_eq(chosen.text, eight.text);
    setenv("WEFT_SEED", "seven", 1);
    cr_assert_eq(weft_test_runtime_create(&runtime, NULL), -EINVAL);
    EXPECT_IN(weft_runtime_create_error(), "WEFT_SEED");
}

WEFT_ASYNC(void, append, ((int *, digits), (int, digit)), ())
{
    WEFT_BEGIN;
    *self->digits = *self->digits * 10 + self->digit;
    WEFT_RETURN();
}

Test(replay, seeds_reach_every_order_of_three_tasks)
{
    bool seen[322] = {0};
    int orders = 0;

    for (uint64_t seed = 1; seed < 100 && orders < 6; seed++) {
        weft_runtime *runtime = START_TEST(.seed = seed);
        int digits = 0;

        for (int digit = 1; digit <= 3; digit++)
            cr_assert_eq(weft_runtime_spawn(runtime, append(&digits, digit), NULL), 0);
        weft_runtime_destroy(runtime);
        orders += !seen[digits];
        seen[digits] = true;
    }
    cr_assert_eq(orders, 6);
}

Test(real_things, a_job_takes_no_virtual_time)
{
    cr_assert_eq(
        TIME_OF(weft_timeout(1, weft_offload(pause_for(5000), NULL)), .job_patience = PATIENCE), 0);
}

WEFT_BLOCKING(void, work_until_cancelled, ())
{
    SPIN_UNTIL(weft_cancelled());
}

Test(real_things, beside_an_overdue_job_the_clock_keeps_the_real_pace)
{
    weft_time began = real_time();

    cr_assert_eq(TIME_OF(weft_timeout(WEFT_MS(20), weft_offload(work_until_cancelled(), NULL)),
                         .job_patience = WEFT_MS(1)),
                 WEFT_MS(20));
    cr_assert_geq(real_time() - began, WEFT_MS(20));
    cr_assert_eq(
        TIME_OF(weft_timeout(HOUR, weft_offload(pause_for(5000), NULL)), .job_patience = -1), 0);
}

static void *fire_soon(void *token)
{
    usleep(20000);
    weft_token_cancel(token);
    return NULL;
}

Test(real_things, an_expected_thread_is_waited_for)
{
    weft_token *token;
    pthread_t thread;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    cr_assert_eq(TIME_OF(weft_timeout(HOUR, weft_token_cancelled(token)), .expects_threads = true),
                 HOUR);
    cr_assert_eq(pthread_create(&thread, NULL, fire_soon, token), 0);
    cr_assert_eq(TIME_OF(weft_timeout(HOUR, weft_token_cancelled(token)), .expects_threads = true,
                         .io_patience = WEFT_FOREVER),
                 0);
    cr_assert_eq(pthread_join(thread, NULL), 0);
    weft_token_release(token);
}

WEFT_ASYNC(void, answer_in_a_minute, ((weft_socket, peer)), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_sleep(WEFT_SECONDS(60)), 0);
    CHECK_AWAIT(weft_send(self->peer, "!", 1), 1);
    WEFT_RETURN();
}

WEFT_ASYNC(void, converse, (), (weft_socket near, far; char byte;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_socket_pair(&self->near, &self->far), 0);
    CHECK_EQ(weft_spawn(answer_in_a_minute(self->far), NULL), 0);
    CHECK_AWAIT(weft_timeout(HOUR, weft_recv(self->near, &self->byte, 1)), 1);
    CHECK_AWAIT(weft_timeout(HOUR, weft_recv(self->near, &self->byte, 1)), -ETIMEDOUT);
    weft_close(self->near);
    weft_close(self->far);
    WEFT_RETURN();
}

static void *write_soon(void *descriptor)
{
    usleep(20000);
    CHECK_EQ(write(*(int *)descriptor, "!", 1), 1);
    return NULL;
}

static const weft_runtime_options backends[] = {{.backend = WEFT_BACKEND_AUTO},
                                                {.backend = WEFT_BACKEND_EPOLL}};

Test(real_things, idle_sockets_let_the_clock_jump_and_ready_ones_come_first)
{
    for (int i = 0; i < 2; i++)
        cr_assert_eq(TIME_OF(converse(), .runtime = &backends[i]), WEFT_SECONDS(60) + HOUR);
}

Test(real_things, waiting_for_io_is_no_deadlock)
{
    for (int i = 0; i < 2; i++) {
        weft_runtime *runtime = START_TEST(.runtime = &backends[i]);
        weft_socket near;
        pthread_t thread;
        int ends[2];
        char byte;
        ssize_t count;

        cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        cr_assert_eq(weft_socket_adopt(&near, ends[0]), 0);
        cr_assert_eq(pthread_create(&thread, NULL, write_soon, &ends[1]), 0);
        cr_assert_eq(weft_block_on(runtime, weft_recv(near, &byte, 1), &count), 0);
        cr_assert_eq(count, 1);
        cr_assert_eq(pthread_join(thread, NULL), 0);

        /* Nor does it hide one afterwards. */
        cr_assert_eq(weft_block_on(runtime, weft_sleep(WEFT_FOREVER), NULL), -EDEADLK);
        weft_close(near);
        close(ends[1]);
        weft_runtime_destroy(runtime);
    }
}

static int child_line, parent_line;

WEFT_ASYNC(int, wait_in_vain, ((weft_token *, token)), ())
{
    WEFT_BEGIN;
    child_line = __LINE__ + 1;
    WEFT_TRY(weft_token_cancelled(self->token));
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, fire_too_late, ((weft_token *, token)), (WEFT_HANDLE(int) child;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(wait_in_vain(self->token), &self->child, .name = "li\"ne\n"), 0);
    WEFT_DEFER {
        weft_detach(&self->child);
    }
    CHECK_AWAIT(weft_sleep(HOUR), 0);
    parent_line = __LINE__ + 1;
    WEFT_TRY(weft_join(&self->child, NULL));
    weft_token_cancel(self->token);
    WEFT_RETURN(0);
}

Test(deadlock, is_an_error_with_a_report_of_each_task_and_line)
{
    weft_runtime *runtime = START_TEST(.seed = 42);
    weft_token *token;
    int result = 0;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    cr_assert_str_empty(weft_test_deadlock_report(runtime));
    cr_assert_eq(weft_block_on(runtime, fire_too_late(token), &result), -EDEADLK);
    cr_assert_eq(result, -ECANCELED);

    const char *report = weft_test_deadlock_report(runtime);
    EXPECT_IN(report, "deadlock with seed 42 after 3600.000 s");
    EXPECT_IN(report, "\"fire_too_late\": waiting for weft_join, on worker 0, age 3600.0 s\n");
    EXPECT_IN(report, "\"li\\\"ne\\n\": waiting for weft_token_cancelled");
    EXPECT_IN(report, "wait_in_vain at %s:%d\n", __FILE__, child_line);
    EXPECT_IN(report, "fire_too_late at %s:%d\n", __FILE__, parent_line);

    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, HOUR), -EDEADLK);
    EXPECT_IN(weft_test_deadlock_report(runtime), "\n1 task\n");
    weft_runtime_destroy(runtime);
    weft_token_release(token);
}

Test(deadlock, a_shielded_call_is_left_to_end_later)
{
    weft_runtime *runtime = START_TEST();
    weft_token *token;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    cr_assert_eq(weft_block_on(runtime, weft_shield(wait_in_vain(token)), NULL), -EDEADLK);
    weft_token_cancel(token);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, 0), 0);
    weft_runtime_destroy(runtime);
    weft_token_release(token);
}

Test(deadlock, aborts_a_destruction_rather_than_hang_it, .signal = SIGABRT,
     .init = cr_redirect_stderr)
{
    weft_runtime *runtime = START_TEST();

    cr_assert_eq(weft_runtime_spawn(runtime, weft_shield(weft_sleep(WEFT_FOREVER)), NULL), 0);
    weft_runtime_destroy(runtime);
}

Test(test_runtime, refuses_what_it_cannot_do)
{
    weft_runtime *runtime = START_TEST();

    cr_assert_eq(weft_runtime_step(runtime), -ENOTSUP);
    cr_assert_eq(weft_runtime_descriptor(runtime), -ENOTSUP);
    weft_runtime_destroy(runtime);
    cr_assert_eq(
        weft_test_runtime_create(
            &runtime, &(weft_test_options){.runtime = &(weft_runtime_options){.workers = 2}}),
        -EINVAL);
    cr_assert_null(runtime);
    runtime = START_RUNTIME(.workers = 1);
    cr_assert_eq(weft_test_elapsed(runtime), -EINVAL);
    cr_assert_str_empty(weft_test_deadlock_report(runtime));
    stop_runtime(runtime);
}
