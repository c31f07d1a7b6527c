/** @file
 * All of weft and weft-http, with routes whose handlers are C++20 coroutines.
 */
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include <weft/http.h>
#include <weft/weft.hpp>

namespace weft
{

/** @cond */
namespace detail
{

/* Every route names the same C function, which finds one of these in the route's state. */
struct http_route {
    virtual ~http_route() = default;
    virtual task<int> start(weft_http_exchange *exchange) const = 0;

    std::string pattern;
};

template <typename Handler> struct http_route_to final : http_route {
    explicit http_route_to(Handler &&function) : handler(std::move(function))
    {
    }

    task<int> start(weft_http_exchange *exchange) const override
    {
        return weft::as_task(handler(exchange));
    }

    Handler handler;
};

WEFT_ASYNC_DECLARE(int, handle_request, ((weft_http_exchange *, exchange)));

inline task<int> run_handler(WEFT_ARGUMENTS_OF(handle_request) & arguments)
{
    const auto *route = static_cast<const http_route *>(weft_http_state(arguments.exchange));

    try {
        co_return co_await route->start(arguments.exchange);
    } catch (const status_error &error) {
        co_return error.status();
    } catch (const std::bad_alloc &) {
        co_return -ENOMEM;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "weft: the handler of %s threw: %s\n", route->pattern.c_str(),
                     error.what());
    } catch (...) {
        std::fprintf(stderr, "weft: the handler of %s threw\n", route->pattern.c_str());
    }
    co_return WEFT_HTTP_ERROR(500);
}

using handler_definition = definition<int, WEFT_ARGUMENTS_OF(handle_request), run_handler>;

inline const weft_function WEFT_FUNCTION_OF(handle_request) =
    WEFT_FUNCTION(handler_definition::frame, handler_definition::step, "weft::http_routes");

} // namespace detail
/** @endcond */

/** The settings of a route, as in ::weft_http_route. */
struct http_route_options {
    uint64_t body_limit = 0;    /**< In place of the server's. */
    weft_time body_timeout = 0; /**< In place of the server's. */
};

/** A table of routes that owns its handlers, for weft_http_serve(). It must last, unchanged, until
 * the servers that borrow it have ended. */
class http_routes
{
  public:
    /** Adds a route after the others, with a pattern as in ::weft_http_route.
     *
     * `handler` takes a `weft_http_exchange *`, and returns a `weft::task<int>` or another
     * awaitable with the result of a ::weft_http_handler. Several workers may call it at once, so
     * it is called as `const`. Its captures take the place of weft_http_state().
     *
     * If it throws, a weft::status_error becomes its result, and `std::bad_alloc` becomes
     * `-ENOMEM`. Any other exception is reported on standard error, and the client gets 500. */
    template <std::invocable<weft_http_exchange *> Handler>
    void add(std::string pattern, Handler handler, http_route_options options = {})
    {
        auto &owned = owned_.emplace_back(
            std::make_unique<detail::http_route_to<Handler>>(std::move(handler)));
        weft_http_route route = {};

        owned->pattern = std::move(pattern);
        route.pattern = owned->pattern.c_str();
        route.handler = WEFT_ASYNC_ADDRESS(weft_http_handler, detail::handle_request);
        route.state = owned.get();
        route.body_limit = options.body_limit;
        route.body_timeout = options.body_timeout;
        table_.insert(table_.end() - 1, route);
    }

    /** Lends the table. */
    operator const weft_http_route *() const &noexcept
    {
        return table_.data();
    }

    /** A temporary would be gone before a server that is spawned or kept has read it. */
    operator const weft_http_route *() const && = delete;

  private:
    std::vector<std::unique_ptr<detail::http_route>> owned_;
    std::vector<weft_http_route> table_{weft_http_route{}};
};

} // namespace weft
