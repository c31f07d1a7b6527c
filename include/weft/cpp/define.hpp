/** @file
 * Defining in C++ an async function that C can await, spawn and point to.
 */
#pragma once

#include <weft/cpp/task.hpp>

/** Like #WEFT_ASYNC_DEFINE, for a function that #WEFT_ASYNC_DECLARE has declared in the same
 * namespace. The body follows in braces, and is that of a coroutine that returns
 * `weft::task<type>`.
 *
 * An exception cannot pass through C. If `type` is `int`, `long` or `long long`, a
 * weft::status_error that leaves the body becomes the result. `std::bad_alloc` abandons the caller,
 * as when a frame cannot be allocated. Any other exception calls `std::terminate`. */
#define WEFT_COROUTINE_DEFINE(type, name, parameters)                                          \
    static_assert(WEFT_IS_DECLARED_AS(type, name, parameters),                                 \
                  "the definition of " #name " differs from its declaration");                 \
    static weft::task<type> name##_coroutine(WEFT_PARAMETERS(parameters));                     \
    static weft::task<type> name##_start([[maybe_unused]] WEFT_ARGUMENTS_OF(name) & arguments) \
    {                                                                                          \
        return name##_coroutine(WEFT_ARGUMENTS(parameters));                                   \
    }                                                                                          \
    using name##_definition =                                                                  \
        weft::detail::definition<type, WEFT_ARGUMENTS_OF(name), name##_start>;                 \
    const weft_function WEFT_FUNCTION_OF(name) =                                               \
        WEFT_FUNCTION(name##_definition::frame, name##_definition::step, #name);               \
    static weft::task<type> name##_coroutine(WEFT_PARAMETERS(parameters))

/** @cond */
namespace weft::detail
{

/* The task lives in the frame's locals, from the first step until the coroutine ends. */
template <typename Type, typename Arguments, task<Type> (*start)(Arguments &)> struct definition {
    struct storage {
        alignas(task<Type>) unsigned char bytes[sizeof(task<Type>)];
    };
    typedef WEFT_FRAME(Type, Arguments, storage) frame;

    static weft_step step(weft_frame *header, void *awaited_result) noexcept
    {
        frame &own = *reinterpret_cast<frame *>(header);

        try {
            if (std::exchange(*weft_frame_stage(header), 1) == 0)
                task_access::start(*new (own.locals.bytes) task<Type>(start(own.arguments)));

            task<Type> &running = *std::launder(reinterpret_cast<task<Type> *>(own.locals.bytes));
            if (weft_frame *suspended = task_access::state(running).step(header, awaited_result))
                return {suspended};

            task<Type> ended = std::move(running);
            running.~task();
            if constexpr (std::is_void_v<Type>)
                ended.get();
            else
                own.result = ended.get();
            return {nullptr};
        } catch (const std::bad_alloc &) {
            return weft_frame_abandon(header);
        } catch (const status_error &error) {
            if constexpr (is_signed_result<Type>)
                own.result = error.status();
            else
                std::terminate();
            return {nullptr};
        } catch (...) {
            std::terminate();
        }
    }
};

} // namespace weft::detail
/** @endcond */
