/* weft's HTTP server with the routes that only benchmarks need. */
#include "common/service.h"

#include <err.h>
#include <weft/tls.h>

enum {
    MOST_BYTES = 1024 * 1024,
    LONGEST_SPIN_US = 10 * 1000 * 1000
};

static char filler[MOST_BYTES];
static unsigned first_worker_count;
static const char *certificate_file, *key_file;
static weft_tls_context *tls;

static async int greet(weft_http_exchange *exchange)
{
    return reply_with_text(exchange, "Hello, world!\n");
}

static async int compute(weft_http_exchange *exchange)
{
    unsigned long us;

    if (!read_query_number(exchange, "us", LONGEST_SPIN_US, &us))
        return WEFT_HTTP_ERROR(400);
    server_spin(WEFT_US(us));
    return await(greet(exchange));
}

static async int fill(weft_http_exchange *exchange)
{
    unsigned long size;

    return read_query_number(exchange, "n", MOST_BYTES, &size)
               ? weft_http_reply(exchange, 200, PLAIN_TEXT, filler, size)
               : WEFT_HTTP_ERROR(400);
}

static async int name_worker(weft_http_exchange *exchange)
{
    return weft_http_replyf(exchange, 200, PLAIN_TEXT, "%d", weft_worker_number());
}

static async int resize(weft_http_exchange *exchange)
{
    weft_runtime *runtime = weft_runtime_current();
    unsigned count = weft_worker_count(runtime);

    try(count == first_worker_count ? weft_worker_add(runtime)
                                    : weft_worker_retire(runtime, (int)count - 1));
    return await(greet(exchange));
}

static async int serve(weft_socket listener)
{
    static const weft_http_route routes[] = {
        WEFT_HTTP_ROUTE("GET /", greet),        WEFT_HTTP_ROUTE("GET /cpu", compute),
        WEFT_HTTP_ROUTE("GET /bytes", fill),    WEFT_HTTP_ROUTE("GET /worker", name_worker),
        WEFT_HTTP_ROUTE("GET /resize", resize), {0},
    };

    return await(weft_http_serve(listener, routes, .tls = tls));
}

static int start(weft_runtime *runtime)
{
    first_worker_count = weft_worker_count(runtime);
    if (!certificate_file && !key_file)
        return 0;

    int status = weft_tls_server_create(&tls, .certificate_file = certificate_file,
                                        .key_file = key_file, .protocols = WEFT_HTTP_PROTOCOLS);
    if (status < 0)
        warnx("cannot set up TLS: %s", weft_tls_create_error());
    return status;
}

static void stop(void)
{
    weft_tls_context_release(tls);
}

static bool take_certificate(const char *value)
{
    certificate_file = value;
    return true;
}

static bool take_key(const char *value)
{
    key_file = value;
    return true;
}

int main(int argc, char **argv)
{
    static const struct server_flag flags[] = {
        {"certificate", "FILE", "a certificate in PEM form, to serve TLS", take_certificate, false},
        {"key", "FILE", "its private key", take_key, false},
        {0},
    };
    static const struct server server = {
        .name = "weft_server http",
        .summary = "Serves /, /cpu?us=N, /bytes?n=N, /worker and /resize over HTTP/1.1 and HTTP/2.",
        .flags = flags,
        .may_add_worker = true,
        .serve_listener = WEFT_ASYNC_ADDRESS(listener_service, serve),
        .start = start,
        .stop = stop,
    };
    int skipped = argc > 1 && strcmp(argv[1], "http") == 0;

    memset(filler, 'x', sizeof filler);
    return server_main(&server, argc - skipped, argv + skipped);
}
