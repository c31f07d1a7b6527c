/* A JSON service over HTTPS that keeps orders in PostgreSQL.
 *
 * A handler is cancelled when its client leaves or its deadline passes. That reaches whatever it is
 * waiting for, and the pool passes it on to the database, so no handler has code for either. */
#include "orders.h"
#include "replies.h"
#include "schema.h"

#include "common/server.h"

#include <err.h>

enum {
    LARGEST_POOL = 1000,
    LONGEST_DEADLINE_MS = 3600000,
};

#define PATIENCE_AT_START WEFT_SECONDS(30)

static struct {
    const char *certificate, *key, *database;
    unsigned long pool_size, deadline_ms;
} settings = {.pool_size = 8, .deadline_ms = 5000};

static weft_tls_context *tls;
static struct pool pool;

static async int impose_deadline(weft_http_exchange *exchange)
{
    return await(weft_timeout(WEFT_MS(settings.deadline_ms), weft_http_next(exchange)));
}

static async int serve(weft_socket listener)
{
    static const weft_http_route routes[] = {
        WEFT_HTTP_ROUTE("/{...}", explain_failures),
        WEFT_HTTP_ROUTE("/{...}", impose_deadline),
        /* It limits its body itself, since the server's own 413 would not be in JSON. */
        WEFT_HTTP_ROUTE("POST /orders", create_order, .body_limit = UINT64_MAX),
        WEFT_HTTP_ROUTE("GET /orders", list_orders),
        WEFT_HTTP_ROUTE("GET /orders/{id}", get_order),
        WEFT_HTTP_ROUTE("DELETE /orders/{id}", delete_order),
        WEFT_HTTP_ROUTE("GET /slow", run_slow_query),
        {0},
    };

    return await(weft_http_serve(listener, routes, .tls = tls, .state = &pool));
}

static int start(weft_runtime *runtime)
{
    int status = weft_tls_server_create(&tls, .certificate_file = settings.certificate,
                                        .key_file = settings.key, .protocols = WEFT_HTTP_PROTOCOLS);

    if (status < 0) {
        warnx("%s", weft_tls_create_error());
        return status;
    }
    json_object_seed(0); /* Otherwise the first handlers would race to do it. */
    try(pool_init(&pool, settings.database, settings.pool_size));
    try(weft_block_on(runtime, weft_timeout(PATIENCE_AT_START, schema_prepare(&pool)), &status));
    return status;
}

static void stop(void)
{
    pool_free(&pool);
    weft_tls_context_release(tls);
}

static bool take_certificate(const char *value)
{
    settings.certificate = value;
    return true;
}

static bool take_key(const char *value)
{
    settings.key = value;
    return true;
}

static bool take_database(const char *value)
{
    settings.database = value;
    return true;
}

static bool take_pool_size(const char *value)
{
    return server_read_number(value, LARGEST_POOL, &settings.pool_size) && settings.pool_size > 0;
}

static bool take_deadline(const char *value)
{
    return server_read_number(value, LONGEST_DEADLINE_MS, &settings.deadline_ms) &&
           settings.deadline_ms > 0;
}

int main(int argc, char **argv)
{
    static const struct server_flag flags[] = {
        {"certificate", "FILE", "a certificate and its chain, in PEM", take_certificate, true},
        {"key", "FILE", "its key (default: in the certificate's file)", take_key, false},
        {"database", "TEXT", "a connection string or URI for libpq", take_database, true},
        {"pool-size", "N", "from 1 to 1000 connections (default: 8)", take_pool_size, false},
        {"deadline", "MS", "from 1 to 3600000 ms for a request (default: 5000)", take_deadline,
         false},
        {0},
    };
    static const struct server server = {
        .name = "orders_api",
        .summary = "Serves POST /orders, GET /orders?after=ID&limit=N, GET and DELETE /orders/ID\n"
                   "and GET /slow?ms=N over HTTPS, from PostgreSQL.",
        .default_port = 8443,
        .flags = flags,
        .serve_listener = WEFT_ASYNC_ADDRESS(listener_service, serve),
        .start = start,
        .stop = stop,
    };

    return server_main(&server, argc, argv);
}
