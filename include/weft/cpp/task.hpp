/** @file
 * The coroutine type.
 *
 * Each running coroutine has a small weft frame, whose step function resumes it. So its awaits are
 * the runtime's own: one that does not suspend is a plain call, a wake-up resumes the innermost
 * frame, and recursion is bounded by memory.
 *
 * The result goes to the task object, and the coroutine frees itself as it ends. Were it kept until
 * the result is taken, so would its parameters be, and a sender among them would hold its channel
 * open while the awaiter waited for that channel to close.
 */
#pragma once

#include <coroutine>
#include <exception>
#include <stdexcept>

#include <weft/cpp/operation.hpp>

/* g++ 12 wrongly objects to a coroutine's frame that holds one of the program's lambdas. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace weft
{

template <typename Type> class task;

/** `co_await weft::suspend()` does what #WEFT_SUSPEND does: it waits until something wakes the
 * task, which may be for another reason. */
struct suspend {
};

/** @cond */
namespace detail
{

/* What a coroutine and the step function that runs it tell each other. It is part of the task. */
struct activation {
    std::coroutine_handle<> coroutine; /* empty once it has ended */
    weft_frame *frame = nullptr;       /* set when it is entered */
    weft_frame *suspended = nullptr;
    void *awaited = nullptr; /* the raw result of its last await, or null if that was abandoned */
    std::exception_ptr error;

    /* Gives the innermost frame that waits, or null when the coroutine has ended. */
    weft_frame *step(weft_frame *own, void *awaited_result) noexcept
    {
        if (frame != own && frame) [[unlikely]]
            stop(std::make_exception_ptr(std::logic_error("weft::task: its call ran twice")));
        frame = own;
        awaited = awaited_result;
        suspended = nullptr;
        coroutine.resume();
        if (suspended)
            return suspended;
        coroutine = nullptr;
        frame = reinterpret_cast<weft_frame *>(this); /* no frame's address, for the check above */
        return nullptr;
    }

    /* Calls std::terminate, which then reports `reason`. */
    [[noreturn]] static void stop(const std::exception_ptr &reason) noexcept
    {
        try {
            std::rethrow_exception(reason);
        } catch (...) {
            std::terminate();
        }
    }
};

/* The operand of a co_await lives until the end of its expression, so a reference is enough. */
template <typename Operand> class awaiter
{
  public:
    awaiter(Operand &operand, activation &caller) noexcept : operand_(operand), caller_(caller)
    {
    }

    /* The callee may arrange a wake-up before this coroutine has suspended. That is safe, because
     * no other worker can poll the task until the present poll has ended. */
    bool await_ready()
    {
        weft_outcome outcome;

        if constexpr (operation<Operand>) {
            const auto call = operand_.call();
            outcome = weft_frame_await(caller_.frame, call);
        } else {
            outcome = weft_frame_await(caller_.frame, operand_);
        }
        caller_.awaited = outcome.result;
        caller_.suspended = outcome.suspended;
        return !outcome.suspended;
    }

    void await_suspend(std::coroutine_handle<>) noexcept
    {
    }

    auto await_resume()
    {
        if (!caller_.awaited) [[unlikely]]
            throw std::bad_alloc();
        if constexpr (operation<Operand>)
            return operand_.finish(caller_.awaited);
        else
            return read<typename call_traits<Operand>::result>(caller_.awaited);
    }

  private:
    Operand &operand_;
    activation &caller_;
};

/* It refuses the awaitables of other libraries, which would resume the coroutine outside its
 * task. */
struct promise_base {
    activation *owner;

    std::suspend_always initial_suspend() noexcept
    {
        return {};
    }
    std::suspend_never final_suspend() noexcept
    {
        return {};
    }
    void unhandled_exception() noexcept
    {
        owner->error = std::current_exception();
    }

    template <c_call Call> awaiter<const Call> await_transform(const Call &call) noexcept
    {
        return {call, *owner};
    }

    template <operation Operation> awaiter<Operation> await_transform(Operation &&operand) noexcept
    {
        return {operand, *owner};
    }

    std::suspend_always await_transform(suspend) noexcept
    {
        owner->suspended = owner->frame;
        return {};
    }
};

template <typename Type> struct outcome : activation {
    std::optional<stored<Type>> value;
};

template <typename Type> struct returning_promise : promise_base {
    template <typename Value = Type>
    requires std::is_convertible_v<Value, Type>
    void return_value(Value &&value)
    {
        static_cast<outcome<Type> *>(owner)->value.emplace(std::forward<Value>(value));
    }
};

template <> struct returning_promise<void> : promise_base {
    void return_void() noexcept
    {
        static_cast<outcome<void> *>(owner)->value.emplace();
    }
};

/* A C async function made from `Body`, which has the types `arguments` and `result`, and a static
 * step function that takes a frame. */
template <typename Body> struct c_function {
    using arguments_type = typename Body::arguments;
    using result_type = typename Body::result;
    typedef WEFT_FRAME(result_type, arguments_type, char) frame;
    typedef WEFT_CALL(result_type, arguments_type) call_type;

    static weft_step step(weft_frame *header, void *awaited_result) noexcept
    {
        return {Body::step(*reinterpret_cast<frame *>(header), awaited_result)};
    }

    static constexpr weft_function descriptor = WEFT_FUNCTION(frame, step, "weft::task");

    static call_type call(arguments_type arguments)
    {
        return WEFT_CALL_INITIALIZER(&descriptor, arguments);
    }
};

/* Lets the other headers reach a task's insides. */
struct task_access {
    template <typename Type> static outcome<Type> &start(task<Type> &of)
    {
        return of.start();
    }
    template <typename Type> static outcome<Type> &state(task<Type> &of)
    {
        return of.state_;
    }
};

/* The runtime sees a signed result, which tells a select or a scope how the coroutine ended. An
 * exception that holds no status looks like a cancellation error, and stays in the task. */
template <typename Type> struct borrowed_body {
    using arguments = outcome<Type> *;
    using result = std::conditional_t<is_signed_result<Type>, Type, void>;

    template <typename Frame> static weft_frame *step(Frame &frame, void *awaited_result) noexcept
    {
        outcome<Type> &state = *frame.arguments;
        weft_frame *suspended = state.step(&frame.header, awaited_result);

        if constexpr (is_signed_result<Type>) {
            if (!suspended)
                frame.result = state.value ? *state.value : status_of(state.error, -ECANCELED);
        }
        return suspended;
    }
};

} // namespace detail
/** @endcond */

/** The return type of a coroutine whose `co_return` gives a `Type`, which may be move-only.
 *
 * Calling the coroutine allocates its frame with `operator new`, and runs nothing. Await the task
 * as an rvalue, once: that gives its result or throws its exception. Destroying a task that has not
 * begun destroys its parameters. Any thread may create, move or destroy one that is not running. */
template <typename Type = void> class [[nodiscard]] task : public detail::operation_base
{
    static_assert(!std::is_reference_v<Type>, "return a pointer or a std::reference_wrapper");

  public:
    /** The type of the result. */
    using value_type = Type;

    /** @cond */
    struct promise_type : detail::returning_promise<Type> {
        task get_return_object() noexcept
        {
            return task(std::coroutine_handle<promise_type>::from_promise(*this));
        }
    };
    /** @endcond */

    /** Takes over `other`, and leaves it empty. */
    task(task &&other) noexcept(std::is_nothrow_move_constructible_v<stored<Type>>)
    {
        /* g++ warns wrongly of an uninitialised value if the whole std::optional is moved. */
        if (other.state_.value) [[unlikely]] {
            state_.value.emplace(std::move(*other.state_.value));
            other.state_.value.reset();
        }
        state_.coroutine = std::exchange(other.state_.coroutine, nullptr);
        state_.frame = other.state_.frame;
        state_.error = std::move(other.state_.error);
    }

    ~task()
    {
        if (state_.coroutine)
            state_.coroutine.destroy();
    }

    /** Gives a C call that runs the coroutine, for any C macro that takes a call and runs it at
     * most once. It has this task's result if that is `int`, `long` or `long long`, and otherwise
     * none. A weft::status_error makes that result its status, and any other exception makes it
     * `-ECANCELED`. The task must stay where it is until the call has ended, and get() then gives
     * the outcome. Throws `std::logic_error` if the task is empty or has run. */
    auto call() &
    {
        return detail::c_function<detail::borrowed_body<Type>>::call(&start());
    }

    /** After call() has run: moves out the result, or throws the coroutine's exception. Throws
     * `std::logic_error` if the coroutine has not ended. */
    Type get()
    {
        if (state_.error) [[unlikely]]
            std::rethrow_exception(state_.error);
        if (!state_.value) [[unlikely]]
            throw std::logic_error("weft::task: it has no result");
        if constexpr (!std::is_void_v<Type>)
            return std::move(*state_.value);
    }

    /** @cond */
    /* A wrapper may have an error of its own, and may never have entered the coroutine. */
    Type finish([[maybe_unused]] const void *raw)
    {
        if constexpr (detail::is_signed_result<Type>) {
            if (!state_.error) [[likely]]
                return detail::read<Type>(raw);
        } else if (state_.coroutine) [[unlikely]] {
            throw std::bad_alloc();
        }
        return get();
    }
    /** @endcond */

  private:
    friend detail::task_access;

    explicit task(std::coroutine_handle<> coroutine) noexcept
    {
        state_.coroutine = coroutine;
    }

    detail::outcome<Type> &start()
    {
        if (!state_.coroutine || state_.frame) [[unlikely]]
            throw std::logic_error("weft::task: it was moved from, or has already run");
        std::coroutine_handle<promise_type>::from_address(state_.coroutine.address())
            .promise()
            .owner = &state_;
        return state_;
    }

    detail::outcome<Type> state_;
};

/** Gives a task as it is. */
template <typename Type> task<Type> as_task(task<Type> work)
{
    return work;
}

/** Gives a task that awaits `work`, so that awaitables of different types can be kept together. */
template <awaitable Awaitable> task<awaited<Awaitable>> as_task(Awaitable work)
{
    co_return co_await std::move(work);
}

/** Gives a task that keeps `function`, calls it, and awaits what it returns. Use it for a lambda
 * that is a coroutine: its captures are in the lambda, not in the coroutine's frame. */
template <typename Function>
requires awaitable<std::invoke_result_t<Function &>> task<awaited<std::invoke_result_t<Function &>>>
as_task(Function function)
{
    co_return co_await function();
}

} // namespace weft

#pragma GCC diagnostic pop
