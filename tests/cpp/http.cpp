/* weft-http's macros and routes, with handlers that are C++ coroutines. */
#include "support.hpp"

#include <weft/http.hpp>

/* g++ warns of each option that is left out, as docs/cpp.md says. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

WEFT_ASYNC_DECLARE(int, announce, ((weft_http_exchange *, exchange)));
WEFT_ASYNC_DECLARE(int, upgrade, ((weft_http_exchange *, exchange)));

WEFT_COROUTINE_DEFINE(int, announce, ((weft_http_exchange *, exchange)))
{
    co_return co_await weft_http_send_event(exchange, "hello", .name = "greeting");
}

WEFT_COROUTINE_DEFINE(int, upgrade, ((weft_http_exchange *, exchange)))
{
    weft_websocket *websocket;

    co_return co_await weft_websocket_accept(exchange, &websocket, .any_origin = true);
}

WEFT_ASYNC_DECLARE(int, misdirect, ((weft_http_exchange *, exchange)));

WEFT_COROUTINE_DEFINE(int, misdirect, ((weft_http_exchange *, exchange)))
{
    co_return co_await weft_http_forward(exchange, nullptr, "nowhere", .target = "/");
}

static weft::task<> visit(std::string origin)
{
    std::string events = origin + "/events", chat = origin + "/chat";
    weft_http_client *client;
    weft_http_exchange *exchange;
    weft_bytes body;

    CHECK(weft_http_client_create(&client, .no_redirects = true) == 0);
    CHECK(co_await weft_http_get(client, &exchange, events.c_str()) == 200);
    CHECK(co_await weft_stream_read_to_end(weft_http_body(exchange), &body, 100) >= 0);
    CHECK(std::string(body.data, body.length) == "event: greeting\ndata: hello\n\n");
    weft_http_close(exchange);

    CHECK(co_await weft_http_get(client, &exchange, chat.c_str()) == 400);
    weft_http_close(exchange);

    std::string proxy = origin + "/proxy";

    CHECK(co_await weft_http_get(client, &exchange, proxy.c_str()) == 500);
    weft_http_close(exchange);
    weft_http_client_release(client);
}

static weft::task<int> serve(weft_socket listener)
{
    static const weft_http_route routes[] = {
        WEFT_HTTP_ROUTE("GET /events", announce),
        WEFT_HTTP_ROUTE("GET /chat", upgrade, .body_limit = 1),
        WEFT_HTTP_ROUTE("GET /proxy", misdirect),
        {},
    };

    co_return co_await weft_http_serve(listener, routes, .grace = PATIENCE);
}

/* Gives the origin at which it listens. */
static std::string listen_on_loopback(weft::socket &listener)
{
    weft_address address;

    CHECK(weft_address_parse(&address, "127.0.0.1:0") == 0);
    CHECK(weft_listen(listener.out(), &address) == 0);
    CHECK(weft_socket_address(listener, &address) == 0);
    return "http://127.0.0.1:" + std::to_string(weft_address_port(&address));
}

ASYNC_TEST(http, serves_a_client_from_coroutines)
{
    weft::socket listener;
    std::string origin = listen_on_loopback(listener);
    auto [served, visited] = co_await weft::select(serve(listener), visit(origin));
    CHECK(visited);
}

static weft::task<int> status_at(const std::string &origin, const char *path)
{
    weft::pointer_handle<weft_http_client, weft_http_client_release> client;
    weft::pointer_handle<weft_http_exchange, weft_http_close> exchange;
    std::string url = origin + path;

    weft::check(weft_http_client_create(client.out()));
    co_return co_await weft_http_get(client, exchange.out(), url.c_str());
}

static weft::task<int> throw_as_asked(weft_http_exchange *exchange)
{
    std::string kind = weft_http_parameter(exchange, "kind");

    co_await weft_yield();
    if (kind == "standard")
        throw std::logic_error("the test asked for this");
    if (kind == "other")
        throw failure{1};
    co_return weft::check(kind == "memory" ? -ENOMEM : WEFT_HTTP_ERROR(418));
}

ASYNC_TEST(http, routes_to_functions_and_lambdas_and_answers_for_their_exceptions)
{
    weft::socket listener;
    std::string origin = listen_on_loopback(listener);
    weft::http_routes routes;
    std::atomic<int> requests = 0;
    weft::token entered, left;

    routes.add("/{...}", [&](weft_http_exchange *exchange) {
        requests++;
        return weft_http_next(exchange);
    });
    routes.add("GET /throw/{kind}", throw_as_asked, {.body_limit = 1});
    routes.add("GET /held", [held = tracked(202)](weft_http_exchange *exchange) -> weft::task<int> {
        co_await weft_yield();
        co_return weft_http_set_status(exchange, held.number);
    });
    routes.add("GET /wait", [&](weft_http_exchange *) -> weft::task<int> {
        entered.cancel();
        int status = co_await wait_for_cancel();

        left.cancel();
        co_return weft::check(status);
    });

    auto ask = [&]() -> weft::task<> {
        CHECK(co_await status_at(origin, "/throw/status") == 418);
        CHECK(co_await status_at(origin, "/throw/memory") == 503);
        CHECK(co_await status_at(origin, "/throw/standard") == 500);
        CHECK(co_await status_at(origin, "/throw/other") == 500);
        CHECK(co_await weft::with_token(entered, status_at(origin, "/wait")) == -ECANCELED);
        CHECK(co_await left.cancelled() == 0);
        CHECK(co_await status_at(origin, "/held") == 202);
    };
    auto [served, asked] = co_await weft::select(weft_http_serve(listener, routes), ask());
    CHECK(asked && requests == 6);
}
