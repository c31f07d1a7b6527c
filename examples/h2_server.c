/* An order service in miniature, over cleartext HTTP/2. Waits stand for a database, and spins for
 * its logic. Each stream is a task, so the streams of one connection may run on every worker. */
#include "common/service.h"

enum {
    MOST_STREAMS = 512,
    USUAL_SPIN_US = 2,
    LONGEST_SPIN_US = 10 * 1000 * 1000,
};

static int greet_after(weft_http_exchange *exchange, unsigned long spin_us)
{
    server_spin(WEFT_US(spin_us));
    return reply_with_text(exchange, "Hello, world!\n");
}

static async int greet(weft_http_exchange *exchange)
{
    return greet_after(exchange, USUAL_SPIN_US);
}

static async int read_order(weft_http_exchange *exchange)
{
    try(await(weft_sleep(WEFT_MS(1))));
    return greet_after(exchange, USUAL_SPIN_US);
}

static async int create_order(weft_http_exchange *exchange)
{
    try(await(weft_sleep(WEFT_MS(2))));
    try(await(weft_sleep(WEFT_MS(10))));
    return greet_after(exchange, USUAL_SPIN_US);
}

static async int compute(weft_http_exchange *exchange)
{
    unsigned long spin_us;

    return read_query_number(exchange, "us", LONGEST_SPIN_US, &spin_us)
               ? greet_after(exchange, spin_us)
               : WEFT_HTTP_ERROR(400);
}

/* This middleware sends each error as a status with no body. */
static async int omit_reasons(weft_http_exchange *exchange)
{
    int result = await(weft_http_next(exchange));

    return result < 0 ? weft_http_set_status(exchange, weft_http_status_for(exchange, result)) : 0;
}

static async int serve(weft_socket listener)
{
    static const weft_http_route routes[] = {
        WEFT_HTTP_ROUTE("/{...}", omit_reasons),
        WEFT_HTTP_ROUTE("GET /", greet),
        WEFT_HTTP_ROUTE("GET /read_order", read_order),
        WEFT_HTTP_ROUTE("GET /create_order", create_order),
        WEFT_HTTP_ROUTE("GET /cpu", compute),
        {0},
    };

    return await(
        weft_http_serve(listener, routes, .http2_only = true, .stream_limit = MOST_STREAMS));
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "h2_server",
        .summary = "Serves /, /read_order, /create_order and /cpu?us=N over cleartext HTTP/2.",
        .default_port = 8082,
        .serve_listener = WEFT_ASYNC_ADDRESS(listener_service, serve),
    };

    return server_main(&server, argc, argv);
}
