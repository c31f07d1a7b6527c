/* Tasks, regions and handles, and C and C++ awaiting each other. */
#include "support.hpp"

#include <csignal>
#include <thread>

static_assert(weft::awaitable<decltype(weft_sleep(0))> && weft::awaitable<weft::task<int>>);
static_assert(!weft::awaitable<std::suspend_always> && !weft::awaitable<int>);
static_assert(!weft::awaitable<decltype(weft_callback_job(nullptr, nullptr))>);

typedef WEFT_ANY_CALL(int) job;

ASYNC_TEST(task, awaits_c_calls_of_every_kind)
{
    point flipped = co_await mirror(point{1, 2});
    CHECK(flipped.x == 2 && flipped.y == 1);

    descent pointer = WEFT_ASYNC_ADDRESS(descent, descend_in_c);
    CHECK(co_await weft_invoke(pointer, 1) == 1);

    job erased = weft_erase(job, descend_in_c(3));
    CHECK(co_await erased == 3);

    CHECK(co_await WEFT_CO(weft_timeout(0, weft_sleep(PATIENCE))) == -ETIMEDOUT);
    weft_once once = {};
    CHECK(co_await WEFT_CO(weft_once_run(&once, weft_yield())) == 0 && weft_once_is_done(&once));
    CHECK(co_await WEFT_CO(weft_on_every_worker(weft_yield())) == 0);
}

ASYNC_TEST(task, gives_results_with_destructors_and_throws_exceptions)
{
    tracked value = co_await track_later(3);
    CHECK(value.number == 3 && tracked::alive == 1);
    try {
        co_await weft::timeout(PATIENCE, weft::shield(fail_later(4)));
        CHECK(false);
    } catch (const failure &caught) {
        CHECK(caught.code == 4 && tracked::alive == 1);
    }
}

static weft::task<int> hold(tracked value)
{
    co_return value.number;
}

ASYNC_TEST(task, destroys_its_parameters_when_it_ends_or_is_dropped)
{
    (void)hold(tracked(1));
    CHECK(tracked::alive == 0);

    weft::task<int> holder = hold(tracked(2));
    CHECK(tracked::alive == 1);
    CHECK_THROWS(std::logic_error, holder.get());
    CHECK(co_await holder.call() == 2);
    CHECK(tracked::alive == 0 && holder.get() == 2);
    CHECK_THROWS(std::logic_error, co_await std::move(holder));
}

ASYNC_TEST(task, aborts_when_its_call_runs_twice, .signal = SIGABRT)
{
    weft::task<int> holder = hold(tracked(1));
    auto call = holder.call();

    co_await call;
    co_await call;
}

WEFT_COROUTINE_DEFINE(int, descend_in_cpp, ((int, depth)))
{
    if (depth < 0)
        co_return co_await wait_for_cancel();
    if (depth == 0)
        co_return co_await weft_yield();
    co_return 1 + co_await descend_in_c(depth - 1);
}

static weft::task<int> descend(int depth)
{
    if (depth == 0)
        co_return 0;
    co_return 1 + co_await descend(depth - 1);
}

ASYNC_TEST(task, recurses_deeper_than_the_thread_stack_allows)
{
    CHECK(co_await descend(60000) == 60000);
    CHECK(co_await descend_in_cpp(60000) == 60000);
}

ASYNC_TEST(task, hears_cancellation_through_c_frames)
{
    CHECK(co_await weft::timeout(WEFT_US(100), descend_in_c(0)) == -ETIMEDOUT);
}

WEFT_COROUTINE_DEFINE(int, count_in_cpp, ((WEFT_GENERATOR(int), out)))
{
    for (tracked next(1);; next.number++) {
        int status = co_await WEFT_CO(weft_generator_yield(out, next.number));

        if (status < 0)
            co_return status;
    }
}

ASYNC_TEST(task, can_be_the_producer_of_a_generator)
{
    CHECK(co_await sum_of_cpp_generator() == 15);
}

WEFT_COROUTINE_DEFINE(void, throw_bad_alloc, ((bool, after_waiting)))
{
    tracked local(0);

    if (after_waiting)
        co_await weft_yield();
    throw std::bad_alloc();
}

ASYNC_TEST(task, turns_abandonment_into_bad_alloc_and_back)
{
    int cleanups = 0;

    CHECK_THROWS(std::bad_alloc, co_await clean_up_after_cpp(false, &cleanups));
    CHECK_THROWS(std::bad_alloc, co_await clean_up_after_cpp(true, &cleanups));
    CHECK(cleanups == 2);
    CHECK_THROWS(std::bad_alloc, co_await weft::fork_join(track_later(1), throw_bad_alloc(false)));

    WEFT_HANDLE(void) handle;
    CHECK(weft_spawn(throw_bad_alloc(false), &handle) == 0);
    auto joining = weft_join(&handle, nullptr);
    CHECK(co_await joining == -ENOMEM);

    refuse_memory(true);
    CHECK_THROWS(std::bad_alloc, co_await need_much_memory());
    CHECK_THROWS(std::bad_alloc, co_await weft::join_all(track_later(1), need_much_memory()));
    refuse_memory(false);
    CHECK(co_await need_much_memory() == 0);
}

static weft::task<std::string> describe_ending()
{
    int error = co_await wait_for_cancel();

    CHECK(co_await weft::shield(weft_sleep(WEFT_US(50))) == 0);
    co_return std::string(30, '-') + std::to_string(error);
}

ASYNC_TEST(cancel, lets_the_work_end_and_gives_its_result)
{
    int status = 0;
    std::string ending = co_await weft::deadline(weft_now(), describe_ending(), &status);
    CHECK(status == -ETIMEDOUT && ending.ends_with(std::to_string(-ETIMEDOUT)));

    weft::join_handle<int> waiter;
    {
        weft::token parent, child(parent.get());

        waiter = weft::spawn(weft::with_token(child, wait_for_cancel()));
        parent.cancel();
    }
    CHECK(*co_await waiter.join() == -ECANCELED);
}

ASYNC_TEST(task, can_wait_for_a_waker)
{
    std::atomic<bool> is_done = false;
    weft::waker waker(weft_waker_current());
    std::thread helper([&] {
        is_done = true;
        weft_waker_wake(waker);
    });

    do
        co_await weft::suspend();
    while (!is_done);
    helper.join();
}

static weft::task<> greet(weft::socket peer)
{
    weft::stream stream;

    weft_stream_init(&stream, peer.release());
    CHECK(co_await weft_stream_write(&stream, "hi", 2) >= 0);
    CHECK(co_await weft_stream_flush(&stream) == 0);
}

ASYNC_TEST(handles, close_what_they_own)
{
    weft::socket near, far;
    weft::buffer buffer;

    weft::check(weft_socket_pair(near.out(), far.out()));
    weft::check(weft_buffer_acquire(buffer.out(), 16));
    co_await greet(std::move(far));
    CHECK(near && !far);
    CHECK(co_await weft_recv(near, buffer->data, 16) == 2);
    CHECK(co_await weft_recv(near, buffer->data, 16) == 0);

    weft::stream reader, unused;
    {
        weft::stream writer;

        weft::check(weft_stream_pair(&reader, &writer, 16));
    }
    CHECK(co_await weft_stream_read(&reader, buffer->data, 16) == 0);

    weft_socket stale = near;
    near = weft::socket();
    CHECK(weft_descriptor(stale) == -EBADF);
}

Test(handles, a_runtime_reports_bad_options_and_runs_work_for_a_thread)
{
    weft_runtime_options options = {};

    options.backend = static_cast<weft_backend>(3);
    CHECK_THROWS(std::system_error, weft::runtime(options));

    weft::runtime runtime;
    CHECK(weft::spawn(runtime, track_later(1)).join_wait()->number == 1);
    CHECK(*weft::spawn_to(runtime, 0, weft_yield()).join_wait() == 0);
    CHECK(weft::spawn_pinned(runtime, track_later(2)).join_wait()->number == 2);
    CHECK_THROWS(std::system_error, weft::spawn_to(runtime, 1 << 15, hold(tracked(3))));
    CHECK_THROWS(std::system_error, weft::spawn(hold(tracked(4))));
    CHECK_THROWS(failure, weft::block_on(runtime, fail_later(5)));
    cr_assert_eq(tracked::alive.load(), 0);
}

ASYNC_TEST(handles, a_stream_takes_over_a_socket)
{
    weft::socket near, far;
    char data[2];

    weft::check(weft_socket_pair(near.out(), far.out()));
    weft::stream stream(std::move(near));
    co_await greet(std::move(far));
    CHECK(!near);
    CHECK(co_await weft_stream_read(&stream, data, 2) == 2);
}

Test(check, takes_a_null_message)
{
    CHECK_THROWS(std::system_error, weft::check(-ETIMEDOUT, nullptr));
}

static weft::task<> expect_group(weft_group *group)
{
    CHECK(weft_group_current() == group);
    co_return;
}

static weft::task<> spawn_into(weft::scope &scope, weft_group *group)
{
    scope.spawn(expect_group(group), {.group = group});
    scope.place(expect_group(group), {.group = group});
    scope.spawn_to(0, expect_group(group), {.group = group});
    co_return;
}

Test(spawn, names_a_group)
{
    weft::runtime runtime;
    weft_group *group;
    weft_group_options options = {};
    auto body = [&](weft::scope &scope) { return spawn_into(scope, group); };

    options.name = "background";
    weft::check(weft_group_create(runtime, &group, &options));
    CHECK(weft::spawn(runtime, expect_group(group), {.group = group}).join_wait());
    weft::block_on(runtime, weft::with_scope(body));
}
