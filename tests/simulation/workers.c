/* Virtual workers, and jobs that run without threads. */
#include "simulation/scenario.h"

static async int visit_workers(void)
{
    int visited = 0;

    for (int i = 0; i < 200; i++) {
        visited |= 1 << weft_worker_number();
        await(weft_yield());
    }
    return visited;
}

static async int workers_of(int pinned_to)
{
    WEFT_HANDLE(int) task;
    int visited;

    try(pinned_to < 0 ? weft_spawn(visit_workers(), &task)
                      : weft_spawn_to(weft_runtime_current(), pinned_to, visit_workers(), &task));
    try(await(weft_join(&task, &visited)));
    return visited;
}

static void count_hook(void *count, unsigned worker)
{
    CHECK_EQ(weft_worker_number(), worker);
    ++*(int *)count;
}

static async int use_three_workers(const int *hooks)
{
    weft_runtime *runtime = weft_runtime_current();

    CHECK_EQ(*hooks, 3);
    for (int worker = 0; worker < 3; worker++)
        CHECK_EQ(await(workers_of(worker)), 1 << worker);
    CHECK_EQ(await(workers_of(3)), -EINVAL);
    CHECK_EQ(await(workers_of(-1)), 7);
    CHECK_EQ(weft_worker_retire(runtime, 0), 0);
    CHECK_EQ(await(weft_sleep(WEFT_MS(1))), 0);
    CHECK_EQ(*hooks, 4);
    CHECK_EQ(await(workers_of(0)), -ESRCH);
    CHECK_EQ(await(workers_of(-1)), 6);
    CHECK(weft_worker_add(runtime) >= 0 && weft_worker_add(runtime) >= 0);
    CHECK_EQ(weft_worker_add(runtime), -ENOSPC);
    CHECK_EQ(await(workers_of(-1)), 15);
    return 0;
}

#define THREE_WORKERS(hooks)                                                                     \
    (weft_runtime_options)                                                                       \
    {                                                                                            \
        .workers = 3, .max_workers = 4, .rescue = WEFT_SWITCH_ON, .on_worker_start = count_hook, \
        .on_worker_stop = count_hook, .hook_context = (hooks)                                    \
    }

SCENARIO(workers, of_a_host_keep_pinned_tasks_move_others_and_come_and_go, 5)
{
    int hooks = 0;
    weft_host *host;

    CHECK_EQ(weft_host_create(&host, "node", use_three_workers(&hooks),
                              .runtime = &THREE_WORKERS(&hooks)),
             0);
    CHECK_EQ(await(weft_host_join(host)), 0);
    CHECK_EQ(hooks, 10);
}

Test(workers, of_a_test_runtime_do_the_same)
{
    int hooks = 0, result = -1;
    weft_test_options options = {.runtime = &THREE_WORKERS(&hooks)};
    weft_runtime *runtime;

    cr_assert_eq(weft_test_runtime_create(&runtime, &options), 0);
    cr_assert_eq(weft_block_on(runtime, use_three_workers(&hooks), &result), 0);
    weft_runtime_destroy(runtime);
    cr_assert_eq(result, 0);
    cr_assert_eq(hooks, 10);
}

SCENARIO(workers, move_no_task_under_a_policy_that_does_not_steal, 2)
{
    weft_host *host;

    CHECK_EQ(weft_host_create(&host, "node", visit_workers(), .workers = 3,
                              .runtime = &(weft_runtime_options){.policy = WEFT_POLICY_PLACEMENT}),
             0);
    CHECK_EQ(__builtin_popcount((unsigned)await(weft_host_join(host))), 1);
}

SCENARIO(workers, that_another_host_adds_hear_of_their_tasks, 2)
{
    WEFT_HANDLE(int) task;
    weft_host *host;
    int worker, visited;

    CHECK_EQ(weft_host_create(&host, "node", weft_sleep(WEFT_FOREVER), .workers = 1,
                              .runtime = &(weft_runtime_options){.max_workers = 2}),
             0);
    await(weft_sleep(WEFT_MS(1)));
    CHECK((worker = weft_worker_add(weft_host_runtime(host))) >= 0);
    await(weft_sleep(WEFT_MS(1)));
    CHECK_EQ(weft_spawn_to(weft_host_runtime(host), worker, visit_workers(), &task), 0);
    CHECK_EQ(await(weft_join(&task, &visited)), 0);
    CHECK_EQ(visited, 2);
}

static int ran; /* a digit for each job or hook */

WEFT_BLOCKING(void, append_digit, ((int, digit)))
{
    CHECK(weft_host_current() && weft_worker_number() == -EPERM);
    ran = ran * 10 + digit;
}

static async int order_of_jobs(unsigned threads)
{
    weft_blocking_pool *pool;

    ran = 0;
    try(weft_blocking_pool_create(&pool, weft_runtime_current(),
                                  &(weft_blocking_pool_options){.threads = threads}));
    for (int digit = 1; digit <= 3; digit++)
        try(weft_spawn_blocking_to(pool, append_digit(digit), NULL));
    CHECK_EQ(ran, 0);
    await(weft_sleep(WEFT_MS(1)));
    return ran;
}

SCENARIO(jobs, run_in_any_order_that_their_pool_allows, 1)
{
    bool is_seen[322] = {false};
    int orders = 0;

    for (int i = 0; i < 60; i++) {
        int order = await(order_of_jobs(3));

        CHECK_BETWEEN(order, 123, 321);
        orders += !is_seen[order];
        is_seen[order] = true;
        CHECK_EQ(await(order_of_jobs(1)), 123);
    }
    CHECK_EQ(orders, 6);
}

WEFT_BLOCKING(int, wait_for_tasks, ((weft_notify *, notify), (weft_time, timeout)))
{
    CHECK_EQ(weft_blocking_unblock_signals(), -ENOTSUP);
    return weft_notified_since_wait(notify, 0, timeout);
}

SCENARIO(jobs, cannot_wait_for_a_task, 1)
{
    weft_notify notify = {0};
    int result;

    CHECK_EQ(await(weft_offload(wait_for_tasks(&notify, WEFT_FOREVER), &result)), 0);
    CHECK_EQ(result, -ENOTSUP);
    CHECK_EQ(await(weft_offload(wait_for_tasks(&notify, 0), &result)), 0);
    CHECK_EQ(result, -ETIMEDOUT);
    weft_notify_all(&notify);
    CHECK_EQ(await(weft_offload(wait_for_tasks(&notify, WEFT_FOREVER), &result)), 0);
    CHECK_EQ(result, 0);
}

static async int set_flag(atomic_bool *flag)
{
    *flag = true;
    return 0;
}

WEFT_BLOCKING(int, block_on_other, ((weft_runtime *, runtime), (atomic_bool *, has_run)))
{
    return weft_block_on(runtime, set_flag(has_run), NULL);
}

static async int call_out_from_job(weft_runtime *real, atomic_bool *has_run)
{
    int result;

    try(await(weft_offload(block_on_other(real, has_run), &result)));
    return result != -ENOTSUP;
}

Test(jobs, cannot_block_on_a_real_runtime)
{
    atomic_bool has_run = false;
    weft_runtime *real;

    cr_assert_eq(weft_runtime_create(&real, &(weft_runtime_options){.workers = 1}), 0);
    cr_assert_eq(weft_simulation_sweep(call_out_from_job(real, &has_run), .seeds = 1), 0);
    cr_assert_eq(weft_runtime_shutdown(real, WEFT_SHUTDOWN_DRAIN, WEFT_FOREVER), 0);
    weft_runtime_destroy(real);
    cr_assert_not(has_run);
}

static void add_hook_digit(void *context)
{
    (void)context;
    ran = ran * 10 + 9;
}

WEFT_BLOCKING(int, fill_and_destroy, ((weft_blocking_pool *, pool)))
{
    CHECK_EQ(weft_spawn_blocking_to(pool, append_digit(1), NULL), 0);
    return weft_blocking_pool_destroy(pool);
}

SCENARIO(jobs, run_between_their_pool_s_hooks_before_it_is_destroyed, 2)
{
    int result;
    weft_blocking_pool_options options = {.on_thread_start = add_hook_digit,
                                          .on_thread_stop = add_hook_digit};
    weft_blocking_pool *pool;

    ran = 0;
    CHECK_EQ(weft_blocking_pool_create(&pool, weft_runtime_current(), &options), 0);
    CHECK_EQ(await(weft_offload(fill_and_destroy(pool), &result)), 0);
    CHECK(result == 0 && ran == 919);
}

SCENARIO(jobs, of_a_crashed_host_never_run, 2)
{
    weft_host *host = idle_host("node");

    ran = 0;
    CHECK_EQ(weft_spawn_blocking(weft_host_runtime(host), append_digit(1), NULL), 0);
    CHECK_EQ(weft_host_crash(host) ?: weft_host_start(host), 0);
    CHECK_EQ(weft_spawn_blocking(weft_host_runtime(host), append_digit(2), NULL), 0);
    await(weft_sleep(WEFT_MS(1)));
    CHECK_EQ(ran, 2);
}

static async int yield_for_ever(void)
{
    for (;;)
        try(await(weft_yield()));
}

SCENARIO(workers, that_never_rest_still_see_time_pass, 1)
{
    CHECK_EQ(await(weft_timeout(WEFT_MS(5), yield_for_ever())), -ETIMEDOUT);
}
