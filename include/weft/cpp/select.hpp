/** @file
 * Running several awaitables at once: select, join-all and fork-join.
 *
 * Each does what its C namesake in `<weft/select.h>` does. Every branch runs to its end, so
 * branches may borrow from the awaiter. Where several throw, the awaiter gets the exception of the
 * first in the order written, and the other results are destroyed. If the branches cannot start for
 * want of memory, it gets `std::bad_alloc`.
 */
#pragma once

#include <exception>
#include <tuple>

#include <weft/cpp/operation.hpp>
#include <weft/select.h>

namespace weft
{

/** @cond */
namespace detail
{

/* The C macros take a struct of branches for those branches, as it has the same bytes. */
template <typename First, typename Second> struct branch_pair {
    First first;
    Second second;
};

template <typename First, typename... Rest>
auto concatenate(const First &first, const Rest &...rest)
{
    if constexpr (sizeof...(Rest) == 0)
        return first;
    else
        return branch_pair<First, decltype(concatenate(rest...))>{first, concatenate(rest...)};
}

template <typename Operation> class branch
{
  public:
    using value_type = stored<typename Operation::value_type>;

    explicit branch(Operation &&operation) : operation_(std::move(operation))
    {
    }

    branch(branch &&) = default;

    /* A fork that is abandoned is never finished, though one of its branches may have completed. */
    ~branch()
    {
        if (std::exception_ptr ignored; is_unfinished_)
            finish(false, ignored);
    }

    auto call()
    {
        auto call = WEFT_BRANCH(raw_.address(), operation_.call());

        is_unfinished_ = true;
        return call;
    }

    /* Even an outcome that is not wanted must be finished, since it may hold a lock or a message.
     */
    std::optional<value_type> finish(bool is_wanted, std::exception_ptr &first_error)
    {
        is_unfinished_ = false;
        try {
            value_type value = value_of([this] { return operation_.finish(raw_.address()); });

            if (is_wanted)
                return std::optional<value_type>(std::in_place, std::move(value));
        } catch (...) {
            if (!first_error && (is_wanted || !is_cancellation(std::current_exception())))
                first_error = std::current_exception();
        }
        return std::nullopt;
    }

  private:
    Operation operation_;
    raw_result<Operation> raw_;
    bool is_unfinished_ = false;
};

enum class branching {
    fair,
    biased,
    all,
    fork
};

template <branching kind, typename... Operations>
class [[nodiscard]] branches : public operation_base
{
    static_assert(sizeof...(Operations) >= 1 && sizeof...(Operations) <= 12,
                  "pass 1 to 12 branches");

    static constexpr bool is_select = kind == branching::fair || kind == branching::biased;
    using optionals = std::tuple<std::optional<typename branch<Operations>::value_type>...>;
    using values = std::tuple<typename branch<Operations>::value_type...>;

  public:
    using value_type = std::conditional_t<is_select, optionals, values>;

    explicit branches(Operations &&...operations)
        : branches_(branch<Operations>(std::move(operations))...)
    {
    }

    auto call()
    {
        return std::apply([](auto &...each) { return combine(each.call()...); }, branches_);
    }

    value_type finish(const void *raw)
    {
        int status = kind == branching::fork ? 0 : read<int>(raw);
        unsigned wanted = status < 0 ? 0 : is_select ? static_cast<unsigned>(status) : ~0U;
        std::exception_ptr error;
        optionals results = finish_each(wanted, error, std::index_sequence_for<Operations...>());

        if (error)
            std::rethrow_exception(error);
        if (status == -ENOMEM)
            throw std::bad_alloc();
        if constexpr (is_select)
            return results;
        else
            return std::apply([](auto &...each) { return values(std::move(*each)...); }, results);
    }

  private:
    template <typename First, typename... Rest>
    static auto combine(const First &first, const Rest &...rest)
    {
        if constexpr (kind == branching::fair)
            return weft_select(concatenate(first, rest...));
        else if constexpr (kind == branching::biased)
            return weft_select_biased(concatenate(first, rest...));
        else if constexpr (kind == branching::all)
            return weft_join_all(concatenate(first, rest...));
        else
            return weft_fork_join(first, concatenate(rest...));
    }

    /* Braces evaluate from left to right. */
    template <size_t... index>
    optionals finish_each(unsigned wanted, std::exception_ptr &error, std::index_sequence<index...>)
    {
        return optionals{std::get<index>(branches_).finish(wanted >> index & 1, error)...};
    }

    std::tuple<branch<Operations>...> branches_;
};

template <branching kind, typename... Awaitables> auto make_branches(Awaitables &...work)
{
    return branches<kind, operation_for<Awaitables>...>(
        operation_for<Awaitables>(std::move(work))...);
}

} // namespace detail
/** @endcond */

/** Runs the branches inside the calling task until one ends, then cancels the others and waits for
 * them. Gives a tuple with a `std::optional` for each, which has a value if that branch completed.
 * That may be several, or none if the awaiter was cancelled. The result of a branch that was
 * interrupted, as `<weft/cancel.h>` defines it, is destroyed, and so is its weft::status_error for
 * `-ECANCELED` or `-ETIMEDOUT`. Any other exception reaches the awaiter. */
template <awaitable... Awaitables> auto select(Awaitables... work)
{
    return detail::make_branches<detail::branching::fair>(work...);
}

/** Like weft::select, but tries the branches in the order written. */
template <awaitable... Awaitables> auto select_biased(Awaitables... work)
{
    return detail::make_branches<detail::branching::biased>(work...);
}

/** Runs the branches inside the calling task until all have ended, and gives a tuple of their
 * results. An exception in one does not cancel the others; in a scope it does. */
template <awaitable... Awaitables> auto join_all(Awaitables... work)
{
    return detail::make_branches<detail::branching::all>(work...);
}

/** Like weft::join_all, but the second branch may run in parallel, as a task on another worker. */
template <awaitable First, awaitable Second> auto fork_join(First first, Second second)
{
    return detail::make_branches<detail::branching::fork>(first, second);
}

} // namespace weft
