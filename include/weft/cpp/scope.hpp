/** @file
 * Scopes: tasks that end before the await that started them.
 *
 * A destructor cannot await, so a scope is not a variable but an awaitable that runs a body.
 */
#pragma once

#include <atomic>
#include <memory>

#include <weft/cpp/cancel.hpp>
#include <weft/cpp/spawn.hpp>

/* g++ 12 wrongly objects to a coroutine's frame that holds one of the program's lambdas. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace weft
{

/** An open scope, which weft::with_scope lends to its body. The body may lend it to children. */
class scope
{
  public:
    /** Spawns a child on the calling task's worker. It takes whatever weft::as_task does, and
     * throws as weft::check does. The child's result is destroyed, once `cancel_on_error` has seen
     * it. */
    template <typename Work> void spawn(Work work, spawn_options options = {})
    {
        admit(weft::as_task(std::move(work)), [&](auto call) {
            return options.name || options.group
                       ? weft_scope_spawn(scope_, call, .name = options.name,
                                          .group = options.group)
                       : weft_scope_spawn(scope_, call);
        });
    }

    /** Like spawn(), but on the lighter of two random workers. */
    template <typename Work> void place(Work work, spawn_options options = {})
    {
        admit(weft::as_task(std::move(work)), [&](auto call) {
            return options.name || options.group
                       ? weft_scope_place(scope_, call, .name = options.name,
                                          .group = options.group)
                       : weft_scope_place(scope_, call);
        });
    }

    /** Like spawn(), but the child is pinned to `worker`. */
    template <typename Work> void spawn_to(int worker, Work work, spawn_options options = {})
    {
        admit(weft::as_task(std::move(work)), [&](auto call) {
            return options.name || options.group
                       ? weft_scope_spawn_to(scope_, worker, call, .name = options.name,
                                             .group = options.group)
                       : weft_scope_spawn_to(scope_, worker, call);
        });
    }

    /** Cancels all children, present and future, but not the body. Any thread. */
    void cancel() const noexcept
    {
        weft_scope_cancel(scope_);
    }

    /** Awaitable: weft_scope_join(), which waits until no child is left. */
    auto join() const noexcept
    {
        return weft_scope_join(scope_);
    }

    /** Awaitable: weft_scope_room(), which waits until fewer children than the limit are left. */
    auto room() const noexcept
    {
        return weft_scope_room(scope_);
    }

  private:
    template <typename Body> using result_of = awaited<std::invoke_result_t<Body &, scope &>>;

    /** @cond */
    template <typename Body> friend auto with_scope(Body &&body, weft_scope_options options);
    /** @endcond */

    /* A child deletes itself before it ends, since its result may borrow too. */
    template <typename Type> struct child {
        using arguments = child *;
        using result = long long;

        task<Type> work;
        scope &parent;

        template <typename Frame>
        static weft_frame *step(Frame &frame, void *awaited_result) noexcept
        {
            detail::outcome<Type> &state = detail::task_access::state(frame.arguments->work);

            if (weft_frame *suspended = state.step(&frame.header, awaited_result))
                return suspended;
            frame.result = 0;
            if (state.error)
                frame.arguments->parent.fail(std::move(state.error));
            else if constexpr (detail::is_signed_result<Type>)
                frame.result = *state.value;
            delete frame.arguments;
            return nullptr;
        }
    };

    scope() = default;

    template <typename Type, typename Spawn> void admit(task<Type> work, Spawn spawn)
    {
        std::unique_ptr<child<Type>> owned(new child<Type>{std::move(work), *this});

        detail::task_access::start(owned->work);
        check(spawn(detail::c_function<child<Type>>::call(owned.get())), "weft::scope");
        (void)owned.release();
    }

    void fail(std::exception_ptr error) noexcept
    {
        /* It only picks the first. Waiting for the children is what publishes `error_`. */
        if (has_failed_.exchange(true, std::memory_order_relaxed))
            return;
        error_ = std::move(error);
        cancel();
        body_token_.cancel();
    }

    template <typename Body, typename Value> task<> run(Body &body, std::optional<Value> &value)
    {
        try {
            if constexpr (std::is_void_v<result_of<Body>>)
                co_await weft::with_token(body_token_, body(*this));
            else
                value.emplace(co_await weft::with_token(body_token_, body(*this)));
        } catch (...) {
            fail(std::current_exception());
        }
    }

    template <typename Body>
    static task<result_of<Body>> open(Body body, weft_scope_options options)
    {
        scope opened;
        std::optional<stored<result_of<Body>>> value;
        task<> running = opened.run(body, value);
        const weft_void_call call = erase(running);

        co_await weft_with_scope(&opened.scope_, &options, &call);
        if (opened.error_)
            std::rethrow_exception(opened.error_);
        if constexpr (!std::is_void_v<result_of<Body>>)
            co_return std::move(*value);
    }

    static weft_void_call erase(task<> &body)
    {
        return weft_erase(weft_void_call, body.call());
    }

    WEFT_SCOPE(void) scope_ = nullptr;
    token body_token_;
    std::atomic<bool> has_failed_ = false;
    std::exception_ptr error_;
};

/** Awaitable: opens a scope, awaits `body(scope)`, waits for the children, and gives the body's
 * result. `options` and cancellation are as in `<weft/scope.h>`. The first exception to leave the
 * body or a child cancels the body and all children, and reaches the awaiter once they have ended.
 *
 * Children may borrow whatever outlives this await, and `body`'s captures. They must not borrow the
 * body's own locals, which are destroyed when the body ends. */
template <typename Body> auto with_scope(Body &&body, weft_scope_options options)
{
    detail::refuse_miscompiled_lambda<Body>();
    return scope::open<std::decay_t<Body>>(std::forward<Body>(body), options);
}

/** Like the above, with the default options. */
template <typename Body> auto with_scope(Body &&body)
{
    return weft::with_scope(std::forward<Body>(body), weft_scope_options{});
}

} // namespace weft

#pragma GCC diagnostic pop
