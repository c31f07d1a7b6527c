/* weft-http's macros, with handlers that are C++ coroutines. */
#include "support.hpp"

#include <weft/http.h>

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
    weft_http_client_release(client);
}

static weft::task<int> serve(weft_socket listener)
{
    static const weft_http_route routes[] = {
        WEFT_HTTP_ROUTE("GET /events", announce),
        WEFT_HTTP_ROUTE("GET /chat", upgrade, .body_limit = 1),
        {},
    };

    co_return co_await weft_http_serve(listener, routes, .grace = PATIENCE);
}

ASYNC_TEST(http, serves_a_client_from_coroutines)
{
    weft::socket listener;
    weft_address address;

    CHECK(weft_address_parse(&address, "127.0.0.1:0") == 0);
    CHECK(weft_listen(listener.out(), &address) == 0);
    CHECK(weft_socket_address(listener, &address) == 0);

    std::string origin = "http://127.0.0.1:" + std::to_string(weft_address_port(&address));
    auto [served, visited] = co_await weft::select(serve(listener), visit(origin));
    CHECK(visited);
}
