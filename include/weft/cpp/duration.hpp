/** @file
 * Durations, from `std::chrono` or in weft's own nanoseconds.
 */
#pragma once

#include <chrono>
#include <concepts>

#include <weft/clock.h>

namespace weft
{

/** What weft's C++ functions take as a length of time. It converts to ::weft_time, so C functions
 * take it too. A bare floating-point number does not convert to it, since that names no unit. */
class duration
{
  public:
    /** Takes nanoseconds, such as #WEFT_MS gives. */
    template <std::integral Count>
    constexpr duration(Count nanoseconds) noexcept : count_(static_cast<weft_time>(nanoseconds))
    {
    }

    /** Takes a `std::chrono` duration. One that is too long becomes #WEFT_FOREVER. */
    template <typename Count, typename Period>
    constexpr duration(std::chrono::duration<Count, Period> length) noexcept
        : count_(saturate(std::chrono::duration<long double, std::nano>(length).count()))
    {
    }

    /** Gives the nanoseconds. */
    constexpr operator weft_time() const noexcept
    {
        return count_;
    }

  private:
    static constexpr weft_time saturate(long double count) noexcept
    {
        constexpr auto most = static_cast<long double>(WEFT_FOREVER);

        if (count <= -most)
            return -WEFT_FOREVER;
        return count < most ? static_cast<weft_time>(count) : WEFT_FOREVER;
    }

    weft_time count_;
};

} // namespace weft
