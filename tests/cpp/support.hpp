/* The part of support/harness.h that C++ can use, and a value that counts its copies. */
#pragma once

#include "c_side.h"

#include <criterion/criterion.h>
#include <string>
#include <weft/weft.hpp>

extern "C" {
[[noreturn]] void check_failed(const char *file, int line, const char *condition);
weft_runtime *start_runtime(weft_runtime_options options);
void stop_runtime(weft_runtime *runtime);
}

#define CHECK(...)                                          \
    do {                                                    \
        bool holds = static_cast<bool>(__VA_ARGS__);        \
        if (!holds)                                         \
            check_failed(__FILE__, __LINE__, #__VA_ARGS__); \
    } while (0)

#define CHECK_THROWS(exception, ...)                                  \
    do {                                                              \
        try {                                                         \
            (void)(__VA_ARGS__);                                      \
            check_failed(__FILE__, __LINE__, #__VA_ARGS__ " throws"); \
        } catch (const exception &) {                                 \
        }                                                             \
    } while (0)

constexpr weft_time PATIENCE = WEFT_SECONDS(60);

struct failure {
    int code;
};

/* It points into itself, so it also shows whether it was ever moved as bytes. */
class tracked
{
  public:
    static inline std::atomic<int> alive = 0;

    explicit tracked(int number) : number(number)
    {
        alive++;
    }
    tracked(tracked &&other) noexcept : tracked(std::exchange(other.number, -1))
    {
    }

    tracked &operator=(tracked &&other) noexcept
    {
        number = std::exchange(other.number, -1);
        return *this;
    }

    ~tracked()
    {
        CHECK(self_ == this);
        CHECK(alive-- > 0);
    }

    int number;

  private:
    const tracked *self_ = this;
};

inline weft::task<tracked> track_later(int number)
{
    co_await weft_yield();
    co_return tracked(number);
}

inline weft::task<tracked> fail_later(int code)
{
    tracked local(0);

    co_await weft_yield();
    throw failure{code};
}

inline weft::task<int> wait_for_cancel()
{
    co_return co_await weft_sleep(WEFT_FOREVER);
}

/* Runs a coroutine on two workers, and checks that it leaves nothing behind. */
inline void run(weft::task<> body)
{
    weft_runtime_options options = {};

    options.workers = 2;
    weft_runtime *runtime = start_runtime(options);
    weft::block_on(runtime, std::move(body));
    stop_runtime(runtime);
    cr_assert_eq(tracked::alive.load(), 0);
}

/* Defines a test whose body is a coroutine. */
#define ASYNC_TEST(suite, name, ...)             \
    static weft::task<> suite##_##name##_body(); \
    Test(suite, name __VA_OPT__(, ) __VA_ARGS__) \
    {                                            \
        run(suite##_##name##_body());            \
    }                                            \
    static weft::task<> suite##_##name##_body()
