/* An HTTP server whose routes show each way that a task can spend its time. */
#include "common/inspect.h"
#include "common/service.h"

#include <time.h>

enum {
    LONGEST_WAIT_MS = 60 * 1000,
    LONGEST_SPIN_US = 10 * 1000 * 1000,
    LONGEST_TARGET = 4095,
    COUNTING_WORKER = 0,
};

/* Stands in for a library call that blocks. It wakes now and then to see if it is still wanted. */
WEFT_BLOCKING(void, block, ((weft_time, duration)))
{
    weft_time until = weft_now() + duration;

    for (weft_time left; (left = until - weft_now()) > 0 && !weft_cancelled();)
        nanosleep(&(struct timespec){.tv_nsec = left < WEFT_MS(50) ? left : WEFT_MS(50)}, NULL);
}

/* Only ever runs on one worker, so the counter needs no lock. */
static async long count_visit(void)
{
    static long visits;

    return ++visits;
}

static async int greet(weft_http_exchange *exchange)
{
    return reply_with_text(exchange, "Hello, world!\n");
}

static async int count(weft_http_exchange *exchange)
{
    long visits = await(weft_on_worker(COUNTING_WORKER, count_visit()));

    return visits < 0 ? WEFT_HTTP_ERROR(503)
                      : weft_http_replyf(exchange, 200, PLAIN_TEXT, "%ld\n", visits);
}

static async int compute(weft_http_exchange *exchange)
{
    unsigned long us;

    if (!read_query_number(exchange, "us", LONGEST_SPIN_US, &us))
        return WEFT_HTTP_ERROR(400);
    server_spin(WEFT_US(us));
    return reply_with_text(exchange, "Done.\n");
}

static async int wait_on_timer(weft_http_exchange *exchange)
{
    unsigned long ms;

    if (!read_query_number(exchange, "ms", LONGEST_WAIT_MS, &ms))
        return WEFT_HTTP_ERROR(400);
    try(await(weft_sleep(WEFT_MS(ms))));
    return reply_with_text(exchange, "Done.\n");
}

static async int wait_on_thread(weft_http_exchange *exchange)
{
    unsigned long ms;

    if (!read_query_number(exchange, "ms", LONGEST_WAIT_MS, &ms))
        return WEFT_HTTP_ERROR(400);
    return await(weft_offload(block(WEFT_MS(ms)), NULL)) < 0 || weft_cancelled()
               ? WEFT_HTTP_ERROR(503)
               : reply_with_text(exchange, "Done.\n");
}

static async int serve(weft_socket listener)
{
    static const weft_http_route routes[] = {
        WEFT_HTTP_ROUTE("GET /", greet),
        WEFT_HTTP_ROUTE("GET /count", count),
        WEFT_HTTP_ROUTE("GET /cpu", compute),
        WEFT_HTTP_ROUTE("GET /sleep", wait_on_timer),
        WEFT_HTTP_ROUTE("GET /block", wait_on_thread),
        WEFT_HTTP_ROUTE("GET /metrics", reply_with_metrics),
        WEFT_HTTP_ROUTE("GET /debug/tasks", reply_with_tasks),
        {0},
    };

    return await(weft_http_serve(listener, routes, .target_limit = LONGEST_TARGET));
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "http_server",
        .summary = "Serves /, /sleep?ms=N, /cpu?us=N, /block?ms=N, /count, /metrics and\n"
                   "/debug/tasks over HTTP/1.1 and cleartext HTTP/2.",
        .default_port = 8080,
        .serve_listener = WEFT_ASYNC_ADDRESS(listener_service, serve),
        .report = print_workers,
    };

    return server_main(&server, argc, argv);
}
