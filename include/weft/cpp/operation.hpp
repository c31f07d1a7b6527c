/** @file
 * What can be awaited.
 *
 * The runtime knows only C calls, whose arguments and results it copies as bytes. So an operation
 * is an object that stays with its awaiter and has two methods. `call()` builds a C call that
 * points into the object. Once that call has ended, `finish()` turns a pointer to its raw result
 * into the C++ value, or throws. Operations nest by wrapping each other's calls with weft's own C
 * macros, so cancellation and select treat them exactly as they treat C.
 */
#pragma once

#include <weft/cpp/result.hpp>
#include <weft/frontend.h>

/** Makes a call from one of weft's C macros that wrap a call or a value, such as `weft_timeout` or
 * `weft_channel_send`, fit to stand in a `co_await` expression. Those macros are statement
 * expressions, on which g++ 12 crashes there. */
#define WEFT_CO(...) ([&] { return __VA_ARGS__; }())

namespace weft
{

/** A call of an async function that was declared in C, or of one of weft's wrappers. */
template <typename Type>
concept c_call = requires(Type &call)
{
    sizeof(WEFT_RESULT_POINTER(call));
};

/** @cond */
namespace detail
{

struct operation_base {
};

template <typename Type>
concept operation = std::is_base_of_v<operation_base, Type>;

template <typename Call> struct call_traits {
    using pointer = WEFT_RESULT_POINTER(std::declval<Call &>());
    using pointee = std::remove_pointer_t<pointer>;
    using result = std::conditional_t<sizeof(stored<pointee>) == 0, void, pointee>;
};

/* The results in which the runtime sees errors. */
template <typename Type>
constexpr bool is_signed_result =
    std::is_same_v<Type, int> || std::is_same_v<Type, long> || std::is_same_v<Type, long long>;

template <typename Type> Type read(const void *raw)
{
    if constexpr (!std::is_void_v<Type>)
        return *static_cast<const Type *>(raw);
}

template <typename Call> class c_operation : public operation_base
{
  public:
    using value_type = typename call_traits<Call>::result;

    explicit c_operation(const Call &call) : call_(call)
    {
    }
    Call call()
    {
        return call_;
    }
    value_type finish(const void *raw)
    {
        return read<value_type>(raw);
    }

  private:
    Call call_;
};

/* g++ 12 copies the captures of a lambda that is written inside a co_await expression as bytes, and
 * then destroys both copies. Nothing here can tell that lambda from any other rvalue. */
template <typename Function> constexpr void refuse_miscompiled_lambda()
{
#if !defined(__clang__) && __GNUC__ < 13
    static_assert(
        std::is_lvalue_reference_v<Function> || std::is_trivially_destructible_v<Function>,
        "g++ 12 may destroy this function's captures twice: give it a name, and pass that "
        "or std::ref of it");
#endif
}

template <typename Type>
using operation_for = std::conditional_t<operation<Type>, Type, c_operation<Type>>;

/* Where the runtime stores an operation's raw result. It starts as what finish() takes for a call
 * that never ran. */
template <typename Operation> class raw_result
{
    using traits = call_traits<decltype(std::declval<Operation &>().call())>;

  public:
    raw_result()
    {
        if constexpr (is_signed_result<typename traits::result>)
            value_ = -ENOMEM;
    }

    typename traits::pointer address()
    {
        return reinterpret_cast<typename traits::pointer>(&value_);
    }

  private:
    stored<typename traits::result> value_{};
};

} // namespace detail
/** @endcond */

/** What a task can `co_await`, wrap, select on and spawn: a C call, a task or another operation. */
template <typename Type>
concept awaitable = detail::operation<Type> || c_call<Type>;

/** The type that awaiting an `Awaitable` gives. */
template <awaitable Awaitable>
using awaited = typename detail::operation_for<Awaitable>::value_type;

} // namespace weft
