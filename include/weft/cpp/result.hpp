/** @file
 * A value or a negative errno value, for operations whose value may be of any type.
 */
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <weft/cpp/error.hpp>

/** weft's C++20 interface. */
namespace weft
{

/** Stands for `void` where a value is needed, as in a tuple. */
struct nothing {
};

/** `Type`, or weft::nothing for `void`. */
template <typename Type> using stored = std::conditional_t<std::is_void_v<Type>, nothing, Type>;

/** A value, or the error that kept an operation from giving one. */
template <typename Type> class [[nodiscard]] result
{
  public:
    /** Holds a value. */
    result(std::in_place_t, stored<Type> &&value) : value_(std::move(value))
    {
    }

    /** Holds `error`, which is negative. */
    explicit result(int error) noexcept : error_(error)
    {
    }

    /** Says whether there is a value. */
    explicit operator bool() const noexcept
    {
        return value_.has_value();
    }

    /** Gives the negative errno value, or 0 if there is a value. */
    int error() const noexcept
    {
        return error_;
    }

    /** Gives the value, or throws as weft::check does. */
    stored<Type> &operator*() &
    {
        check(error_);
        return *value_;
    }

    /** The same, but moves the value out. */
    stored<Type> operator*() &&
    {
        return std::move(**this);
    }

    /** Gives the value's address, or throws as weft::check does. */
    stored<Type> *operator->()
    {
        return std::addressof(**this);
    }

  private:
    std::optional<stored<Type>> value_;
    int error_ = 0;
};

/** @cond */
namespace detail
{

/* Calls `function`, and gives weft::nothing for void. */
template <typename Function> auto value_of(Function &&function)
{
    if constexpr (std::is_void_v<decltype(function())>) {
        function();
        return nothing{};
    } else {
        return function();
    }
}

} // namespace detail
/** @endcond */

} // namespace weft
