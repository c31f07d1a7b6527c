/* Selects, spawns, scopes, channels, locks and blocking jobs. */
#include "support.hpp"

#include <csignal>

static weft::task<tracked> throw_when_cancelled()
{
    weft::check(co_await wait_for_cancel());
    co_return tracked(0);
}

ASYNC_TEST(select, gives_what_completed_and_discards_what_was_interrupted)
{
    auto [timer, thrower, winner, shielded] = co_await weft::select(
        weft_sleep(PATIENCE), throw_when_cancelled(), track_later(1), weft::shield(track_later(2)));

    CHECK(!timer && !thrower && winner->number == 1 && shielded->number == 2);

    auto [none] = co_await weft::timeout(0, weft::select_biased(wait_for_cancel()));
    CHECK(!none);
    CHECK_THROWS(failure, co_await weft::select(wait_for_cancel(), fail_later(1)));
}

template <typename Type, typename Error> static weft::task<Type> fail_when_cancelled(Error error)
{
    co_await wait_for_cancel();
    throw error;
}

ASYNC_TEST(select, discards_no_exception_but_a_cancellation)
{
    weft::status_error cancelled(-ECANCELED), broken(-EIO);

    CHECK_THROWS(int, co_await weft::select(fail_when_cancelled<void>(1), track_later(1)));
    CHECK_THROWS(int, co_await weft::select(fail_when_cancelled<int>(1), track_later(1)));
    CHECK_THROWS(weft::status_error,
                 co_await weft::select(fail_when_cancelled<void>(broken), weft_yield()));

    auto [loser, winner] = co_await weft::select(fail_when_cancelled<int>(cancelled), weft_yield());
    CHECK(!loser && winner);
}

ASYNC_TEST(select, loses_every_kind_of_operation_quietly)
{
    weft::semaphore none(0);
    auto ends = weft::channel<tracked>(0);
    auto waiter = weft::spawn(wait_for_cancel());
    auto body = [](weft::scope &) { return throw_when_cancelled(); };
    auto outcomes = co_await weft::select_biased(
        weft::as_task([]() -> weft::task<> { co_return; }), weft::acquire(none), ends.second.recv(),
        waiter.join(), weft::on_worker(1, throw_when_cancelled()), weft::with_scope(body),
        weft::fork_join(throw_when_cancelled(), throw_when_cancelled()),
        weft::finally(throw_when_cancelled(), weft_yield()));

    CHECK(std::get<0>(outcomes));
}

ASYNC_TEST(select, joins_every_branch_and_throws_the_first_exception)
{
    auto [first, second] = co_await weft::fork_join(track_later(1), track_later(2));

    CHECK(first.number == 1 && second.number == 2);
    try {
        co_await weft::join_all(track_later(0), fail_later(1), fail_later(2));
        CHECK(false);
    } catch (const failure &caught) {
        CHECK(caught.code == 1 && tracked::alive == 2);
    }
}

ASYNC_TEST(spawn, joins_values_and_exceptions)
{
    auto value = weft::spawn(track_later(1), {.name = "value"});
    auto thrower = weft::spawn_local(fail_later(2));
    auto lambda = weft::spawn_eager([held = tracked(3)]() -> weft::task<int> {
        co_await weft_yield();
        co_return held.number;
    });

    CHECK((co_await value.join())->number == 1);
    CHECK_THROWS(failure, co_await thrower.join());
    CHECK(*co_await lambda.join() == 3);
}

ASYNC_TEST(spawn, keeps_the_handle_when_a_join_is_cancelled)
{
    auto waiter = weft::spawn(wait_for_cancel());
    weft::result<int> early = co_await weft::timeout(0, waiter.join());

    CHECK(!early && early.error() == -ETIMEDOUT && !waiter.is_finished());
    CHECK_THROWS(std::system_error, *early);
    waiter.cancel();
    CHECK(*co_await waiter.join() == -ECANCELED);
}

static weft::task<tracked> hold_until_cancelled(weft::sender<int>)
{
    co_return co_await throw_when_cancelled();
}

ASYNC_TEST(spawn, cancels_a_task_whose_handle_is_dropped)
{
    auto [sender, receiver] = weft::channel<int>(0);

    (void)weft::spawn(hold_until_cancelled(std::move(sender)));
    CHECK((co_await receiver.recv()).error() == -EPIPE);
    weft::spawn(track_later(1)).detach();
}

/* The flags order nothing, so ThreadSanitizer objects unless detaching does. */
static weft::task<tracked> end_when_told(int *flag)
{
    while (!__atomic_load_n(flag, __ATOMIC_RELAXED)) {
        __atomic_store_n(flag + 1, 1, __ATOMIC_RELAXED);
        sched_yield();
    }
    co_return tracked(1);
}

Test(spawn, orders_a_detach_before_the_result_is_dropped)
{
    static int flags[2];
    weft::runtime runtime;
    auto handle = weft::spawn_to(runtime, 0, end_when_told(flags));

    while (!__atomic_load_n(&flags[1], __ATOMIC_RELAXED))
        sched_yield();
    handle.detach();
    __atomic_store_n(&flags[0], 1, __ATOMIC_RELAXED);
}

ASYNC_TEST(spawn, terminates_when_a_detached_task_throws, .signal = SIGABRT)
{
    weft::spawn(fail_later(1)).detach();
    co_return;
}

static weft::task<> square(int &number)
{
    co_await weft_yield();
    number *= number;
}

ASYNC_TEST(scope, waits_for_children_that_borrow)
{
    int numbers[100], sum = 0;
    weft_scope_options options = {};

    options.limit = 4;
    auto body = [&](weft::scope &scope) -> weft::task<tracked> {
        for (int i = 0; i < 100; i++) {
            CHECK(co_await scope.room() == 0);
            scope.place(square(numbers[i] = i));
        }
        co_return tracked(7);
    };
    tracked result = co_await weft::with_scope(body, options);

    for (int number : numbers)
        sum += number;
    CHECK(result.number == 7 && sum == 328350);
}

static weft::task<> note_cancellation(int &error)
{
    int status = co_await wait_for_cancel();

    co_await weft::shield(weft_sleep(WEFT_US(100)));
    error = status;
}

ASYNC_TEST(scope, cancels_everything_and_waits_when_anything_throws)
{
    int child = 0, body = 0;

    CHECK_THROWS(failure, co_await weft::with_scope([&](weft::scope &scope) -> weft::task<> {
                     scope.spawn(note_cancellation(child));
                     scope.spawn(fail_later(1), {.name = "thrower"});
                     co_await note_cancellation(body);
                     throw std::runtime_error("this comes second");
                 }));
    CHECK(child == -ECANCELED && body == -ECANCELED);

    child = 0;
    CHECK_THROWS(failure, co_await weft::with_scope([&](weft::scope &scope) -> weft::task<> {
                     scope.spawn(note_cancellation(child));
                     co_await fail_later(2);
                 }));
    CHECK(child == -ECANCELED);
}

ASYNC_TEST(scope, follows_the_rules_of_c_for_errors_and_deadlines)
{
    int child = 0;
    weft_scope_options options = {};
    auto body = [&](weft::scope &scope) -> weft::task<int> {
        scope.spawn(note_cancellation(child));
        scope.spawn(weft::timeout(0, wait_for_cancel()));
        co_return co_await scope.join();
    };

    CHECK(co_await weft::timeout(WEFT_US(100), weft::with_scope(body)) == -ETIMEDOUT);
    CHECK(child == -ETIMEDOUT);
    options.cancel_on_error = true;
    CHECK(co_await weft::with_scope(body, options) == -ETIMEDOUT);
    CHECK(child == -ECANCELED);
}

static weft::task<tracked> track_worker()
{
    co_await weft_yield();
    CHECK(weft_task_is_pinned());
    co_return tracked(weft_worker_number());
}

WEFT_ASYNC_DECLARE(void, add_range, ((weft_range, range), (std::atomic<size_t> *, sum)));

WEFT_COROUTINE_DEFINE(void, add_range, ((weft_range, range), (std::atomic<size_t> *, sum)))
{
    co_await weft_yield();
    for (size_t i = range.first; i < range.end; i++)
        *sum += i;
}

ASYNC_TEST(workers, run_what_is_sent_or_spread_to_them)
{
    for (int worker = 0; worker < 2; worker++)
        CHECK((co_await weft::on_worker(worker, track_worker())).number == worker);
    CHECK_THROWS(failure, co_await weft::on_worker(1, fail_later(1)));
    CHECK_THROWS(std::system_error, co_await weft::on_worker(1 << 15, track_worker()));
    CHECK(co_await weft::timeout(0, weft::on_worker(1, wait_for_cancel())) == -ETIMEDOUT);

    int seen = -1;
    auto note_worker = [&]() -> weft::task<> { seen = (co_await track_worker()).number; };
    co_await weft::with_scope([&](weft::scope &scope) {
        scope.spawn_to(1, note_worker);
        return scope.join();
    });
    CHECK(seen == 1);

    std::atomic<size_t> sum = 0;
    CHECK(co_await WEFT_CO(weft_fork_range(0, 100, 10, add_range, &sum)) == 0 && sum == 4950);
}

static weft::task<> produce(weft::sender<tracked> sender, int count)
{
    for (int i = 1; i <= count; i++)
        CHECK(co_await sender.send(tracked(i)) == 0);
}

static weft::task<int> consume(weft::receiver<tracked> receiver)
{
    int sum = 0;

    while (auto value = co_await receiver.recv())
        sum += value->number;
    co_return sum;
}

ASYNC_TEST(channel, carries_objects_and_closes_when_its_senders_end)
{
    auto [sender, receiver] = weft::channel<tracked>(2);
    auto other = weft::spawn(produce(sender, 1000));
    auto [nothing, sum] =
        co_await weft::join_all(produce(std::move(sender), 100), consume(std::move(receiver)));

    CHECK(sum == 500500 + 5050);
    CHECK(co_await other.join());
}

ASYNC_TEST(channel, gives_back_what_was_not_sent_and_destroys_what_was_not_received)
{
    auto [sender, receiver] = weft::channel<tracked>(1);
    tracked first(1), second(2);

    CHECK(sender.try_send(first) == 0 && first.number == -1);
    CHECK(sender.try_send(second) == -EAGAIN && second.number == 2);
    CHECK(co_await weft::timeout(0, sender.send_from(second)) == -ETIMEDOUT);
    auto [sent, timer] = co_await weft::select(sender.send_from(second), weft_yield());
    CHECK(!sent && timer && second.number == 2);

    CHECK(receiver.try_recv()->number == 1);
    CHECK(receiver.try_recv().error() == -EAGAIN);
    CHECK(co_await sender.send_from(second) == 0);
    CHECK(second.number == -1 && tracked::alive == 3);
    receiver.reset();
    CHECK(co_await sender.send(tracked(3)) == -EPIPE);
    CHECK(sender.try_send(tracked(4)) == -EPIPE);
    CHECK(tracked::alive == 2);
}

ASYNC_TEST(channel, is_shared_with_c_and_with_threads)
{
    auto ends = weft::channel<int>(0);
    auto feed = [&] {
        for (int i = 1; i <= 10; i++)
            CHECK(ends.first.send_wait(int(i), std::chrono::minutes(1)) == 0);
        ends.first.close();
    };
    auto [fed, sum] = co_await weft::join_all(weft::offload(feed), drain(ends.second.get()));

    CHECK(fed && sum == 55);
}

ASYNC_TEST(offload, gives_values_and_exceptions_and_waits_for_a_job_that_has_begun)
{
    CHECK((co_await weft::offload([] { return tracked(1); }))->number == 1);
    CHECK_THROWS(failure, co_await weft::offload([] { throw failure{2}; }));

    weft::token stop;
    auto job = [&] {
        stop.cancel();
        while (!weft_cancelled())
            sched_yield();
        return tracked(3);
    };
    CHECK((co_await weft::with_token(stop, weft::offload(job)))->number == 3);
    CHECK((co_await weft::with_token(stop, weft::offload(job))).error() == -ECANCELED);
}

Test(offload, uses_the_pool_that_it_is_given)
{
    weft::runtime runtime;
    weft_blocking_pool *pool;
    weft_blocking_pool_options options = {};
    static thread_local bool is_in_pool;

    options.on_thread_start = [](void *) { is_in_pool = true; };
    weft::check(weft_blocking_pool_create(&pool, runtime, &options));
    cr_assert(*weft::block_on(runtime, weft::offload(pool, [] { return is_in_pool; })));
}

ASYNC_TEST(lock, is_held_exactly_as_long_as_its_guard)
{
    weft_mutex mutex = {};
    weft_rwlock rwlock = {};
    weft::semaphore semaphore(3);

    {
        auto guard = co_await weft::lock(mutex);
        auto reader = co_await weft::lock_shared(rwlock);
        auto permits = co_await weft::acquire(semaphore, 2);

        CHECK(guard && reader && permits && weft_semaphore_available(&semaphore) == 1);
        CHECK((co_await weft::timeout(0, weft::lock(mutex))).error() == -ETIMEDOUT);
        CHECK((co_await weft::timeout(0, weft::lock(rwlock))).error() == -ETIMEDOUT);
    }
    CHECK_THROWS(failure, co_await weft::join_all(fail_later(1), weft::lock(mutex)));
    CHECK_THROWS(std::bad_alloc,
                 co_await weft::fork_join(weft::lock(rwlock), throw_bad_alloc(true)));
    CHECK(weft_mutex_try_lock(&mutex) == 0 && weft_rwlock_try_write(&rwlock) == 0);
    CHECK(weft_semaphore_available(&semaphore) == 3);
}
