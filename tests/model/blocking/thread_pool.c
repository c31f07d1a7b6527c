/* A pool's queue and threads. A call that is overlooked leaves a thread waiting, which is a
 * deadlock. */
#include "blocking/thread_pool.h"

#include "base/inheritance.h"
#include "checker/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct errand {
    struct weft__blocking_call call;
    struct errand *waits_for;
    struct model_signal has_run;
    int runs, status;
};

static struct shared {
    struct weft__shared runtime;
    struct weft__blocking_limits limits;
    struct weft__thread_pool *pool;
    struct errand errands[2];
    unsigned starts_allowed, hooked;
    bool may_refuse_threads;
    void *(*thread_body)(void *);
} shared;

/* Stand-ins for the system */

static void launch(void *pool)
{
    shared.thread_body(pool);
}

int weft__schedule_start_thread(weft__thread *thread, void *(*run)(void *), void *argument)
{
    if (shared.starts_allowed == 0 || (shared.may_refuse_threads && model_choose(2)))
        return -EAGAIN;
    shared.starts_allowed--;
    shared.thread_body = run;
    *thread = (weft__thread)model_spawn(launch, argument);
    return 0;
}

void weft__thread_join(weft__thread thread)
{
    model_join((int)thread);
}

weft__thread weft__thread_self(void)
{
    return (weft__thread)model_self();
}

void weft__thread_name(const char *prefix, const char *role, int number)
{
    (void)prefix, (void)role, (void)number;
}

int weft__current_cpu(void)
{
    return 0;
}

bool weft__thread_has_children(void)
{
    return false;
}

bool weft__thread_must_outlive_children(void)
{
    return false;
}

/* What the models share */

static void note_start(__attribute__((unused)) void *context)
{
    MODEL_ASSERT(++shared.hooked <= shared.limits.threads);
}

static void note_stop(__attribute__((unused)) void *context)
{
    model_step("runs the stop hook");
    shared.hooked--;
}

static void open_pool(unsigned threads, weft_time keep_alive)
{
    static const struct weft__thread_setup setup = {.on_start = note_start, .on_stop = note_stop};

    /* Virtual time keeps the threads from spinning, which the real clock would make unrepeatable.
     */
    shared = (struct shared){.runtime.has_virtual_time = true,
                             .limits = {.threads = threads, .queue = 2, .keep_alive = keep_alive},
                             .pool = aligned_alloc(WEFT__CACHE_LINE, sizeof *shared.pool),
                             .starts_allowed = 3};
    shared.errands[0].has_run.orders_memory = shared.errands[1].has_run.orders_memory = true;
    weft__thread_pool_init(shared.pool, &shared.runtime, &shared.limits);
    weft__thread_pool_open(shared.pool, &setup);
    model_ignore(&shared.pool->submitter_cpu, sizeof shared.pool->submitter_cpu);
    model_ignore(&shared.pool->started, sizeof shared.pool->started);
    model_check_plain_accesses();
}

static void free_pool(void)
{
    weft__thread_pool_close(shared.pool);
    weft__thread_pool_destroy(shared.pool);
    MODEL_ASSERT(shared.hooked == 0);
    free(shared.pool);
}

static void free_pool_unexplored(void)
{
    model_set_exploring(false);
    free_pool();
}

static void run(struct weft__blocking_call *call)
{
    struct errand *errand = WEFT__CONTAINER(call, struct errand, call);

    if (errand->waits_for)
        model_await(&errand->waits_for->has_run, false);
    weft__note_write(&errand->runs);
    errand->runs++;
    model_post(&errand->has_run);
}

static void submit(void *argument)
{
    static const struct weft__blocking_call_methods methods = {.run = run};
    struct errand *errand = argument;

    weft__note_write(&errand->runs);
    errand->runs = 0;
    errand->call.methods = &methods;
    errand->status = weft__thread_pool_submit(shared.pool, &errand->call, WEFT__REFUSE_IF_FULL);
}

static void submit_and_wait(void *argument)
{
    struct errand *errand = argument;

    submit(errand);
    if (errand->status == 0)
        model_await(&errand->has_run, false);
    MODEL_ASSERT(errand->runs == (errand->status == 0));
}

/* The first call ends only after the second, so each needs a thread. */
static void make_calls_at_once(void)
{
    shared.errands[0].waits_for = &shared.errands[1];
    submit(&shared.errands[0]);
    submit(&shared.errands[1]);
    model_await(&shared.errands[0].has_run, false);
    shared.errands[0].waits_for = NULL;
}

static void open_with_sleepers(unsigned count)
{
    open_pool(2, WEFT_FOREVER);
    model_set_exploring(false);
    if (count == 1)
        submit_and_wait(&shared.errands[0]);
    else if (count == 2)
        make_calls_at_once();
    model_settle();
    model_set_exploring(true);
}

/* The models */

static void call_does_not_wait_behind_one_that_blocks(void)
{
    open_with_sleepers(model_choose(3));
    make_calls_at_once();
    free_pool_unexplored();
}

static void thread_that_is_going_to_sleep_misses_no_call(void)
{
    open_with_sleepers(1);
    shared.limits.threads = 1;
    submit_and_wait(&shared.errands[0]);
    submit_and_wait(&shared.errands[1]);
    free_pool_unexplored();
}

static void accepted_call_runs_though_threads_are_refused(void)
{
    open_pool(2, WEFT_FOREVER);
    shared.may_refuse_threads = true;

    int other = model_spawn(submit_and_wait, &shared.errands[1]);
    submit_and_wait(&shared.errands[0]);
    model_join(other);
    free_pool_unexplored();
}

static void accepted_call_runs_though_threads_retire(void)
{
    open_pool(1, WEFT_SECONDS(10));
    submit_and_wait(&shared.errands[0]);
    submit_and_wait(&shared.errands[1]);
    MODEL_ASSERT(shared.errands[1].status == 0);
    free_pool();
}

static void thread_outlasts_a_start_that_fails(void)
{
    open_pool(2, WEFT_SECONDS(10));
    shared.starts_allowed = 1;
    submit(&shared.errands[0]);
    submit_and_wait(&shared.errands[1]);
    free_pool();
    MODEL_ASSERT(shared.errands[0].runs == 1);
}

static void call_is_withdrawn_or_runs(void)
{
    open_with_sleepers(1);
    submit(&shared.errands[0]);
    submit(&shared.errands[1]);

    bool is_withdrawn = weft__thread_pool_withdraw(shared.pool, &shared.errands[0].call);
    model_await(&shared.errands[1].has_run, false);
    free_pool_unexplored();
    MODEL_ASSERT(shared.errands[0].runs == !is_withdrawn);
}

static void closing_refuses_a_call_or_waits_for_it(void)
{
    open_with_sleepers(model_choose(2));

    int submitter = model_spawn(submit, &shared.errands[1]);
    weft__thread_pool_close(shared.pool);

    int runs = shared.errands[1].runs;
    model_join(submitter);
    MODEL_ASSERT(runs == (shared.errands[1].status == 0));
    free_pool_unexplored();
}

static void pool_outlasts_the_submitter_of_a_call_that_has_run(void)
{
    open_with_sleepers(0);
    model_spawn(submit, &shared.errands[1]);
    model_await(&shared.errands[1].has_run, false);
    free_pool();
}

static void held_call_starts_once_it_is_let_go(void)
{
    open_with_sleepers(model_choose(2));

    uint64_t finished = weft__thread_pool_count(shared.pool).finished;
    weft__thread_pool_set_paused(shared.pool, true);
    submit(&shared.errands[1]);
    model_step("checks that the call is held");
    MODEL_ASSERT(shared.errands[1].runs == 0);
    weft__thread_pool_set_paused(shared.pool, false);
    while (weft__thread_pool_count(shared.pool).finished == finished)
        weft__spin_hint();
    weft__note_read(&shared.errands[1].runs);
    MODEL_ASSERT(shared.errands[1].runs == 1);
    free_pool_unexplored();
}

static const struct model models[] = {
    MODEL(call_does_not_wait_behind_one_that_blocks, .preemptions = 1, .weak_steps = 1),
    MODEL(thread_that_is_going_to_sleep_misses_no_call, .weak_steps = 1),
    MODEL(accepted_call_runs_though_threads_are_refused, .preemptions = 1,
          .weak_steps = MODEL_NONE),
    MODEL(accepted_call_runs_though_threads_retire, .preemptions = 1, .weak_steps = 1),
    MODEL(thread_outlasts_a_start_that_fails, .weak_steps = MODEL_NONE),
    MODEL(call_is_withdrawn_or_runs, .preemptions = 1, .weak_steps = 1),
    MODEL(closing_refuses_a_call_or_waits_for_it, .preemptions = 1, .weak_steps = 1),
    MODEL(pool_outlasts_the_submitter_of_a_call_that_has_run, .preemptions = 1, .weak_steps = 1),
    MODEL(held_call_starts_once_it_is_let_go, .preemptions = 1, .weak_steps = 1),
    {0},
};

static const struct model_survivor survivors[] = {
    {"weft__dispatch_change_state: cas &pool->state ACQ_REL to RELEASE",
     "It only saves turns: a thread that counts a call looks until it sees the push."},
    {"weft__dispatch_promote_sleeper: store &pool->first_sleeper RELEASE to RELAXED",
     "It takes a dispatcher that overlaps two threads' turns at the lock, which is past the "
     "bounds."},
    {0},
};

Test(thread_pool, each_accepted_call_runs_once)
{
    cr_assert(model_verify(&(struct model_mutation){"blocking/", models, survivors}));
}
