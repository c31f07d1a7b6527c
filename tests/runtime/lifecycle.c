/* Creating, running and shutting down a runtime. */
#include "support/tasks.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_refusal(weft_runtime_options options, const char *culprit)
{
    weft_runtime *runtime;

    cr_assert_eq(weft_runtime_create(&runtime, &options), -EINVAL, "%s", culprit);
    cr_assert_null(runtime);
    cr_assert(strstr(weft_runtime_create_error(), culprit), "%s", weft_runtime_create_error());
}

Test(options, nonsense_is_refused_and_named)
{
    expect_refusal((weft_runtime_options){.workers = 5000}, "workers");
    expect_refusal((weft_runtime_options){.workers = 3, .max_workers = 2}, "max_workers");
    expect_refusal((weft_runtime_options){.workers = 1, .min_workers = 2}, "min_workers");
    expect_refusal((weft_runtime_options){.spare_workers = 100}, "spare_workers");
    expect_refusal((weft_runtime_options){.rescue = (weft_switch)9}, "rescue");
    expect_refusal((weft_runtime_options){.policy = (weft_policy)9}, "policy");
    expect_refusal((weft_runtime_options){.ring_entries = 1 << 20}, "ring_entries");
    expect_refusal((weft_runtime_options){.stall_threshold = -1}, "stall_threshold");
    expect_refusal((weft_runtime_options){.blocking_keep_alive = -1}, "blocking_keep_alive");
    expect_refusal((weft_runtime_options){.on_caller_thread = true, .workers = 2}, "on_caller");
}

Test(options, the_environment_gives_defaults_and_is_checked)
{
    const char *names[] = {"WEFT_WORKERS", "WEFT_POLICY", "WEFT_RESCUE", "WEFT_BACKEND"};
    const char *bad[] = {"-1", "3x", " 2", "99999999999999999999", "none"};

    for (size_t name = 0; name < 4; name++) {
        for (size_t value = 0; value < 5; value++) {
            setenv(names[name], bad[value], 1);
            expect_refusal((weft_runtime_options){0}, names[name]);
        }
        unsetenv(names[name]);
    }
    setenv("WEFT_WORKERS", "5", 1);
    for (unsigned given = 0; given < 2; given++) {
        weft_runtime *runtime = START_RUNTIME(.workers = given);

        cr_assert_eq(weft_worker_count(runtime), given ? given : 5);
        stop_runtime(runtime);
    }
}

WEFT_ASYNC(void, check_thread, ((int, cpu)), ())
{
    WEFT_BEGIN;
    {
        char name[16];
        cpu_set_t allowed;
        sigset_t blocked;

        CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
        CHECK(CPU_COUNT(&allowed) == 1 && CPU_ISSET(self->cpu, &allowed));
        CHECK(pthread_getname_np(pthread_self(), name, sizeof name) == 0);
        CHECK(strcmp(name, "a-long-n-w0") == 0);
        CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, SIGTERM));
    }
    WEFT_RETURN();
}

Test(options, defaults_and_pinning_stay_inside_the_affinity_mask)
{
    cpu_set_t allowed;
    int last = CPU_SETSIZE - 1;

    cr_assert_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    while (!CPU_ISSET(last, &allowed))
        last--;
    CPU_ZERO(&allowed);
    CPU_SET(last, &allowed);
    cr_assert_eq(sched_setaffinity(0, sizeof allowed, &allowed), 0);

    weft_runtime *runtime =
        START_RUNTIME(.bind_to_cpus = WEFT_SWITCH_ON, .thread_name = "a-long-name");
    cr_assert_eq(weft_worker_count(runtime), 1);
    cr_assert_eq(weft_block_on(runtime, weft_on_every_worker(check_thread(last)), NULL), 0);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, try_to_block, (), (WEFT_HANDLE(int) child; int value;))
{
    weft_runtime *runtime = weft_runtime_current();

    WEFT_BEGIN;
    CHECK_EQ(weft_block_on(runtime, give(1), NULL), -EDEADLK);
    CHECK_EQ(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, 0), -EDEADLK);
    CHECK_EQ(weft_runtime_spawn(runtime, give_later(3, WEFT_US(10)), &self->child), 0);
    CHECK_EQ(weft_join_wait(&self->child, NULL, PATIENCE), -EDEADLK);
    CHECK_AWAIT(weft_join(&self->child, &self->value), 0);
    CHECK_EQ(self->value, 3);
    WEFT_RETURN();
}

Test(block_on, is_refused_in_a_task_and_one_worker_can_spawn_and_join)
{
    int threads = count_threads();
    weft_runtime *runtime = START_RUNTIME(.on_caller_thread = true);

    cr_assert_eq(weft_block_on(runtime, try_to_block(), NULL), 0);
    cr_assert_eq(count_threads(), threads);
    cr_assert_eq(weft_worker_add(runtime), -ENOTSUP);
    stop_runtime(runtime);
    RUN(try_to_block(), .workers = 1, .rescue = WEFT_SWITCH_OFF);
}

WEFT_ASYNC(void, spawn_in_cleanup, ((atomic_int *, started), (atomic_int *, cleaned)),
           (WEFT_HANDLE(int) helper; int value;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        CHECK_EQ(weft_spawn(give_later(1, WEFT_MS(15)), &self->helper), 0);
        CHECK_AWAIT(weft_join(&self->helper, &self->value), 0);
        *self->cleaned += self->value;
    }
    CHECK_AWAIT(wait_for_cancel(self->started), -ECANCELED);
    CHECK_EQ(weft_spawn(wait_for_cancel(NULL), NULL), 0);
    WEFT_RETURN();
}

Test(shutdown, a_drain_may_time_out_and_a_cancel_lets_cleanups_spawn)
{
    for (int on_caller = 0; on_caller < 2; on_caller++) {
        int descriptors = count_descriptors();
        weft_runtime *runtime = START_RUNTIME(.on_caller_thread = on_caller);
        atomic_int started = 0, cleaned = 0;

        for (int i = 0; i < 100; i++)
            cr_assert_eq(weft_runtime_spawn(runtime, spawn_in_cleanup(&started, &cleaned), NULL),
                         0);
        cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, WEFT_MS(2)), -ETIMEDOUT);
        cr_assert_eq(cleaned, 0);
        stop_runtime(runtime);
        cr_assert(started == 100 && cleaned == 100);
        cr_assert_eq(count_descriptors(), descriptors);
    }
}

/* ThreadSanitizer refuses new threads after a fork beside Criterion's own. */
Test(runtime, a_forked_child_builds_a_new_one, .disabled = UNDER_TSAN)
{
    int value = 0, status = -1;

    cr_assert_eq(weft_block_on(NULL, give_later(1, WEFT_US(10)), &value), 0);

    pid_t child = fork();
    if (child == 0)
        _exit(weft_block_on(NULL, give_later(42, WEFT_US(10)), &value) == 0 ? value : 1);
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 42);
}

Test(runtime, a_host_loop_drives_it_by_steps)
{
    weft_runtime *runtime = START_RUNTIME(.on_caller_thread = true);
    struct pollfd ready = {.fd = weft_runtime_descriptor(runtime), .events = POLLIN};
    WEFT_HANDLE(int) task;

    cr_assert_eq(weft_runtime_step(runtime), WEFT_FOREVER);
    cr_assert_eq(weft_runtime_spawn(runtime, give_later(1, WEFT_MS(2)), &task), 0);
    cr_assert_eq(poll(&ready, 1, 60000), 1);
    while (!weft_is_finished(task)) {
        weft_time wait = weft_runtime_step(runtime);

        cr_assert(weft_is_finished(task) || (wait >= 0 && wait <= WEFT_MS(3)));
        poll(&ready, 1, 1);
    }
    weft_detach(&task);
    stop_runtime(runtime);
}
