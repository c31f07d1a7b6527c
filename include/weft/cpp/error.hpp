/** @file
 * Turning a negative status into an exception, and back.
 */
#pragma once

#include <cerrno>
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <type_traits>

namespace weft
{

/** @cond */
namespace detail
{

/* WEFT_HTTP_ERROR() gives statuses that are no errno values, so the C library cannot name them. */
struct http_category final : std::error_category {
    const char *name() const noexcept override
    {
        return "http";
    }
    std::string message(int code) const override
    {
        return "HTTP status " + std::to_string(code);
    }
};

inline std::error_code code_of(int status) noexcept
{
    static const http_category http;

    if (status <= -400 && status >= -599)
        return {-status, http};
    return {-status, std::generic_category()};
}

} // namespace detail
/** @endcond */

/** A negative status as an exception. Where a coroutine gives a status to C, this becomes that
 * status again. Its `code()` compares equal to the `std::errc` of an errno value. */
class status_error : public std::system_error
{
  public:
    /** Holds `status`, which is negative. The message `what` may be null. */
    explicit status_error(int status, const char *what = nullptr)
        : std::system_error(detail::code_of(status), what ? what : "weft")
    {
    }

    /** Gives the negative status. */
    int status() const noexcept
    {
        return -code().value();
    }
};

/** Gives `status` back, unless it is negative. Then it throws `std::bad_alloc` for `-ENOMEM`, and
 * otherwise weft::status_error with the message `what`, which may be null. Any thread. */
template <typename Status>
requires std::is_signed_v<Status> Status check(Status status, const char *what = nullptr)
{
    if (status == -ENOMEM)
        throw std::bad_alloc();
    if (status < 0)
        throw status_error(static_cast<int>(status), what);
    return status;
}

/** @cond */
namespace detail
{

/* Gives the status that `error` holds, or `otherwise` if it is some other exception. */
inline int status_of(const std::exception_ptr &error, int otherwise) noexcept
{
    try {
        std::rethrow_exception(error);
    } catch (const status_error &caught) {
        return caught.status();
    } catch (...) {
        return otherwise;
    }
}

inline bool is_cancellation(const std::exception_ptr &error) noexcept
{
    int status = status_of(error, 0);

    return status == -ECANCELED || status == -ETIMEDOUT;
}

} // namespace detail
/** @endcond */

} // namespace weft
