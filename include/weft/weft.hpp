/** @file
 * All of weft, with C++20 coroutines.
 *
 * A function that returns weft::task may `co_await` any of weft's C calls, another task, or one of
 * the *operations* that these headers build. Like a call, an operation does nothing until it is
 * awaited, spawned or wrapped, and it runs once.
 *
 * Cancellation and I/O errors are negative errno values, as in C. Exceptions are the program's own,
 * apart from `std::bad_alloc` where C would abandon the caller, and weft::status_error when a task
 * or a handle cannot be created. A coroutine that has begun always runs to its end, so no
 * destructor runs while the kernel or another task still uses what was lent to an awaited call.
 */
#pragma once

#if __cplusplus < 202002L || !defined(__cpp_exceptions)
#error "<weft/weft.hpp> needs C++20 with exceptions; <weft/weft.h> does not"
#endif

#include <weft/cpp/blocking.hpp>
#include <weft/cpp/cancel.hpp>
#include <weft/cpp/channel.hpp>
#include <weft/cpp/define.hpp>
#include <weft/cpp/finally.hpp>
#include <weft/cpp/handles.hpp>
#include <weft/cpp/lock.hpp>
#include <weft/cpp/scope.hpp>
#include <weft/cpp/select.hpp>
#include <weft/cpp/spawn.hpp>
#include <weft/cpp/task.hpp>
#include <weft/weft.h>
