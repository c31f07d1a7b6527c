/** @file
 * Regions around any awaitable: time-outs, deadlines, shields, tokens and visits to a worker.
 *
 * Each does what its C namesake in `<weft/cancel.h>` does, and gives the result or the exception of
 * what it wraps, which always runs to its end. `status` is as in C.
 */
#pragma once

#include <weft/cancel.h>
#include <weft/cpp/duration.hpp>
#include <weft/cpp/operation.hpp>
#include <weft/pinning.h>

namespace weft
{

/** @cond */
namespace detail
{

template <typename Inner, typename Wrapper> class [[nodiscard]] wrapped : public operation_base
{
  public:
    using value_type = typename Inner::value_type;

    wrapped(Inner &&inner, Wrapper &&wrapper)
        : inner_(std::move(inner)), wrapper_(std::move(wrapper))
    {
    }

    auto call()
    {
        using before = typename call_traits<decltype(inner_.call())>::result;
        using after = typename call_traits<decltype(wrapper_(inner_.call()))>::result;

        static_assert(std::is_same_v<before, after>,
                      "weft::wrap needs a wrapper that has its call's result: use task::call()");
        return wrapper_(inner_.call());
    }

    value_type finish(const void *raw)
    {
        return inner_.finish(raw);
    }

  private:
    Inner inner_;
    Wrapper wrapper_;
};

template <typename Inner> class [[nodiscard]] visiting : public operation_base
{
  public:
    using value_type = typename Inner::value_type;

    visiting(int worker, Inner &&inner) : inner_(std::move(inner)), worker_(worker)
    {
    }

    auto call()
    {
        return weft_on_worker(worker_, inner_.call(), &status_);
    }

    value_type finish(const void *raw)
    {
        if (status_ != -ECANCELED && status_ != -ETIMEDOUT)
            check(status_, "weft::on_worker");
        return inner_.finish(raw);
    }

  private:
    Inner inner_;
    int worker_;
    int status_ = 0;
};

} // namespace detail
/** @endcond */

/** Wraps `work` with any C macro that runs a call once and has its result. `wrapper` takes the call
 * and returns the wrapped one, as in `[](auto call) { return weft_shield(call); }`. */
template <awaitable Awaitable, typename Wrapper> auto wrap(Awaitable work, Wrapper wrapper)
{
    using inner = detail::operation_for<Awaitable>;

    return detail::wrapped<inner, Wrapper>(inner(std::move(work)), std::move(wrapper));
}

/** Cancels `work` with `-ETIMEDOUT` once `limit` has passed since it started. */
template <awaitable Awaitable> auto timeout(duration limit, Awaitable work, int *status = nullptr)
{
    return weft::wrap(std::move(work),
                      [=](auto call) { return weft_timeout(weft_time(limit), call, status); });
}

/** Cancels `work` with `-ETIMEDOUT` at `instant`, on the clock of weft_now(). */
template <std::integral Instant, awaitable Awaitable>
auto deadline(Instant instant, Awaitable work, int *status = nullptr)
{
    return weft::wrap(std::move(work),
                      [=](auto call) { return weft_deadline(weft_time(instant), call, status); });
}

/** Hides outer cancellation from `work`. */
template <awaitable Awaitable> auto shield(Awaitable work, int *status = nullptr)
{
    return weft::wrap(std::move(work), [=](auto call) { return weft_shield(call, status); });
}

/** Runs `work` pinned to `worker`, as weft_on_worker() does. If it cannot start there, the await
 * throws as weft::check does. */
template <awaitable Awaitable> auto on_worker(int worker, Awaitable work)
{
    using inner = detail::operation_for<Awaitable>;

    return detail::visiting<inner>(worker, inner(std::move(work)));
}

/** A reference to a ::weft_token, which its copies share. Any thread may use it. */
class token
{
  public:
    /** Creates a token. Throws `std::bad_alloc`. */
    token()
    {
        check(weft_token_create(&token_, nullptr));
    }

    /** Takes another reference to a token that C made. */
    static token share(weft_token *other) noexcept
    {
        return token(weft_token_retain(other));
    }

    /** Takes another reference. */
    token(const token &other) noexcept : token_(weft_token_retain(other.token_))
    {
    }

    /** Drops this reference for one to `other`'s token. */
    token &operator=(token other) noexcept
    {
        std::swap(token_, other.token_);
        return *this;
    }

    ~token()
    {
        weft_token_release(token_);
    }

    /** Creates a token that also fires when this one does. Throws `std::bad_alloc`. */
    [[nodiscard]] token child() const
    {
        weft_token *created;

        check(weft_token_create(&created, token_));
        return token(created);
    }

    /** Says whether the token has fired. */
    bool is_cancelled() const noexcept
    {
        return weft_token_is_cancelled(token_);
    }

    /** Awaitable: gives 0 once the token has fired, or the waiter's own cancellation error. It
     * borrows this reference. */
    [[nodiscard]] auto cancelled() const noexcept
    {
        return weft_token_cancelled(token_);
    }

    /** Fires the token and its descendants, for good. */
    void cancel() const noexcept
    {
        weft_token_cancel(token_);
    }

    /** Lends the token to a C function. */
    weft_token *get() const noexcept
    {
        return token_;
    }

  private:
    explicit token(weft_token *owned) noexcept : token_(owned)
    {
    }

    weft_token *token_ = nullptr;
};

/** Cancels `work` with `-ECANCELED` when `source` fires. It holds a reference of its own. */
template <awaitable Awaitable>
auto with_token(const token &source, Awaitable work, int *status = nullptr)
{
    return weft::wrap(std::move(work),
                      [=](auto call) { return weft_with_token(source.get(), call, status); });
}

} // namespace weft
