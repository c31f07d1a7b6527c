/* How servers and clients start and end. */
#include "support/tasks.h"

#include <stdio.h>
#include <weft/http.h>

WEFT_ASYNC(int, ignore, ((weft_http_exchange *, exchange)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(0);
}

static const weft_http_route routes[] = {WEFT_HTTP_ROUTE("/", ignore), {0}};

static weft_socket open_listener(void)
{
    weft_address address;
    weft_socket listener;

    cr_assert_eq(weft_address_parse(&address, "127.0.0.1:0"), 0);
    cr_assert_eq(weft_listen(&listener, &address), 0);
    return listener;
}

#define CHECK_SERVING(call, expected)                        \
    do {                                                     \
        int result = 1;                                      \
        cr_assert_eq(weft_block_on(NULL, call, &result), 0); \
        cr_assert_eq(result, expected);                      \
    } while (0)

Test(serve, refuses_a_malformed_route)
{
    static const char *const patterns[] = {"",     "orders", "GET",    "GET  /", "/{}",
                                           "/{id", "/a{id}", "/{id}a", "/a?b",   "/{rest...}/a"};

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        const weft_http_route bad[] = {WEFT_HTTP_ROUTE(patterns[i], ignore), {0}};

        CHECK_SERVING(weft_http_serve((weft_socket){0}, bad), -EINVAL);
    }

    const weft_http_route without_handler[] = {{.pattern = "/"}, {0}};

    CHECK_SERVING(weft_http_serve((weft_socket){0}, without_handler), -EINVAL);
}

Test(serve, refuses_an_option_that_is_negative_or_unknown)
{
    CHECK_SERVING(weft_http_serve((weft_socket){0}, routes, .grace = -1), -EINVAL);
    CHECK_SERVING(weft_http_serve((weft_socket){0}, routes, .reserved = {1}), -EINVAL);
}

Test(serve, gives_the_error_of_a_listener_that_cannot_be_used)
{
    weft_socket first, second;

    CHECK_SERVING(weft_http_serve((weft_socket){0}, routes), -EBADF);
    cr_assert_eq(weft_socket_pair(&first, &second), 0);
    CHECK_SERVING(weft_http_serve(first, routes), -EINVAL);
    weft_close(second);
}

Test(serve, gives_zero_when_it_is_cancelled)
{
    CHECK_SERVING(weft_timeout(WEFT_MS(1), weft_http_serve(open_listener(), routes)), 0);
}

WEFT_ASYNC(int, close_while_serving, ((weft_socket, listener)),
           (WEFT_HANDLE(int) server; int result;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn_eager(weft_http_serve(self->listener, routes), &self->server), 0);
    weft_close(self->listener);
    CHECK_AWAIT(weft_join(&self->server, &self->result), 0);
    WEFT_RETURN(self->result);
}

Test(serve, gives_zero_when_its_listener_is_closed)
{
    CHECK_SERVING(close_while_serving(open_listener()), 0);
}

WEFT_ASYNC(void, hold_exchange,
           ((weft_http_client *, client), (const char *, url), (weft_wait_group *, answered)),
           (weft_http_exchange * exchange;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_http_get(self->client, &self->exchange, self->url), 200);
    WEFT_DEFER {
        weft_http_close(self->exchange);
    }
    weft_wait_group_done(self->answered);
    WEFT_AWAIT(weft_sleep(WEFT_FOREVER));
    WEFT_RETURN();
}

Test(client, an_exchange_that_a_shutdown_closes_leaves_no_task)
{
    weft_socket listener = open_listener();
    weft_wait_group answered = {0};
    weft_http_client *client;
    weft_runtime *runtime;
    weft_address address;
    char url[64];

    cr_assert_eq(weft_socket_address(listener, &address), 0);
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d/", weft_address_port(&address));
    cr_assert_eq(weft_http_client_create(&client, .idle_timeout = WEFT_FOREVER), 0);
    cr_assert_eq(weft_runtime_create(&runtime, &(weft_runtime_options){.workers = 2}), 0);
    weft_wait_group_add(&answered, 1);
    cr_assert_eq(weft_runtime_spawn(runtime, weft_http_serve(listener, routes), NULL), 0);
    cr_assert_eq(weft_runtime_spawn(runtime, hold_exchange(client, url, &answered), NULL), 0);
    cr_assert_eq(weft_wait_group_join_wait(&answered, WEFT_FOREVER), 0);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_CANCEL, WEFT_SECONDS(60)), 0);
    weft_runtime_destroy(runtime);
    weft_http_client_release(client);
}
