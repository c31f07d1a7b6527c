/** @file
 * Running a blocking function on a pool of threads.
 */
#pragma once

#include <exception>

#include <weft/cpp/operation.hpp>

namespace weft
{

/** @cond */
namespace detail
{

/* `Pool` is std::nullptr_t for the runtime's own pool. */
template <typename Function, typename Pool> class [[nodiscard]] offloading : public operation_base
{
    using returned = std::decay_t<std::invoke_result_t<Function &>>;

  public:
    using value_type = result<returned>;

    offloading(Function function, Pool pool) : function_(std::move(function)), pool_(pool)
    {
    }

    auto call()
    {
        if constexpr (std::is_null_pointer_v<Pool>)
            return weft_offload(weft_callback_job(run, this), nullptr);
        else
            return weft_offload_to(pool_, weft_callback_job(run, this), nullptr);
    }

    value_type finish(const void *raw)
    {
        if (error_)
            std::rethrow_exception(error_);
        if (!value_)
            return value_type(read<int>(raw));
        return {std::in_place, std::move(*value_)};
    }

  private:
    static void run(void *context) noexcept
    {
        auto &self = *static_cast<offloading *>(context);

        try {
            self.value_.emplace(value_of(self.function_));
        } catch (...) {
            self.error_ = std::current_exception();
        }
    }

    Function function_;
    Pool pool_;
    std::optional<stored<returned>> value_;
    std::exception_ptr error_;
};

} // namespace detail
/** @endcond */

/** Awaitable: calls `function` on the pool, as weft_offload() does. Gives a weft::result with what
 * it returned, or throws its exception. The result holds an error if the function never started.
 * One that has started is waited for, so it may borrow, and it may poll weft_cancelled(). */
template <typename Function>
requires std::is_invocable_v<Function &>
auto offload(Function &&function)
{
    detail::refuse_miscompiled_lambda<Function>();
    return detail::offloading<std::decay_t<Function>, std::nullptr_t>(
        std::forward<Function>(function), nullptr);
}

/** Like the above, but on `pool`, as weft_offload_to() does. */
template <typename Function>
requires std::is_invocable_v<Function &>
auto offload(weft_blocking_pool *pool, Function &&function)
{
    detail::refuse_miscompiled_lambda<Function>();
    return detail::offloading<std::decay_t<Function>, weft_blocking_pool *>(
        std::forward<Function>(function), pool);
}

} // namespace weft
