/* An HTTP/1.1 server whose routes show each way that a task can spend its time. */
#include "common/http.h"
#include "common/inspect.h"
#include "common/server.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    LONGEST_WAIT_MS = 60 * 1000,
    LONGEST_SPIN_US = 10 * 1000 * 1000,
    COUNTING_WORKER = 0,
};

static const char greeting[] = "Hello, world!\n", done[] = "Done.\n";

/* Stands in for a library call that blocks. It wakes now and then to see if it is still wanted. */
WEFT_BLOCKING(void, block, ((weft_time, duration)))
{
    weft_time until = weft_now() + duration;

    for (weft_time left; (left = until - weft_now()) > 0 && !weft_cancelled();)
        nanosleep(&(struct timespec){.tv_nsec = left < WEFT_MS(50) ? left : WEFT_MS(50)}, NULL);
}

/* Only ever runs on one worker, so the counter needs no lock. */
WEFT_ASYNC(unsigned long, count_visit, (), ())
{
    static unsigned long visits;

    WEFT_BEGIN;
    WEFT_RETURN(++visits);
}

WEFT_ASYNC(int, reply_with_count, ((struct http_connection *, connection)),
           (WEFT_HANDLE(unsigned long) counter; unsigned long count; char body[24];))
{
    WEFT_BEGIN;
    if (weft_spawn_to(weft_runtime_current(), COUNTING_WORKER, count_visit(), &self->counter) < 0) {
        WEFT_TRY(http_refuse(self->connection, HTTP_STATUS_SERVICE_UNAVAILABLE));
        WEFT_RETURN(0);
    }
    WEFT_DEFER {
        weft_detach(&self->counter);
    }
    WEFT_TRY(weft_join(&self->counter, &self->count));
    (void)snprintf(self->body, sizeof self->body, "%lu\n", self->count);
    WEFT_TRY(
        http_reply(self->connection, HTTP_STATUS_OK, HTTP_TEXT, self->body, strlen(self->body)));
    WEFT_RETURN(0);
}

/* Serves the routes that take a duration, and gives the reply's status or an error. */
WEFT_ASYNC(int, take_time, ((struct http_connection *, connection)),
           (unsigned long amount; int status;))
{
    struct http_connection *connection = self->connection;

    WEFT_BEGIN;
    if (http_path_is(connection, "/cpu")) {
        if (!http_query_number(connection, "us", LONGEST_SPIN_US, &self->amount))
            WEFT_RETURN(HTTP_STATUS_BAD_REQUEST);
        server_spin(WEFT_US(self->amount));
        WEFT_RETURN(HTTP_STATUS_OK);
    }
    if (!http_path_is(connection, "/sleep") && !http_path_is(connection, "/block"))
        WEFT_RETURN(HTTP_STATUS_NOT_FOUND);
    if (!http_query_number(connection, "ms", LONGEST_WAIT_MS, &self->amount))
        WEFT_RETURN(HTTP_STATUS_BAD_REQUEST);
    WEFT_TRY(http_flush(connection));
    if (http_path_is(connection, "/sleep"))
        WEFT_AWAIT(self->status, weft_sleep(WEFT_MS(self->amount)));
    else
        WEFT_AWAIT(self->status, weft_offload(block(WEFT_MS(self->amount)), NULL));
    WEFT_RETURN(self->status < 0 ? HTTP_STATUS_SERVICE_UNAVAILABLE : HTTP_STATUS_OK);
}

WEFT_ASYNC(int, route, ((struct http_connection *, connection)), (int status;))
{
    struct http_connection *connection = self->connection;

    WEFT_BEGIN;
    if (connection->parser.method != HTTP_GET && connection->parser.method != HTTP_HEAD) {
        WEFT_TRY(http_refuse(connection, HTTP_STATUS_METHOD_NOT_ALLOWED));
    } else if (http_path_is(connection, "/")) {
        WEFT_TRY(http_reply(connection, HTTP_STATUS_OK, HTTP_TEXT, greeting, strlen(greeting)));
    } else if (http_path_is(connection, "/count")) {
        WEFT_TRY(reply_with_count(connection));
    } else if (http_path_is(connection, "/metrics")) {
        WEFT_TRY(reply_with_metrics(connection));
    } else if (http_path_is(connection, "/debug/tasks")) {
        WEFT_TRY(reply_with_tasks(connection));
    } else {
        WEFT_TRY(self->status, take_time(connection));
        if (self->status == HTTP_STATUS_OK)
            WEFT_TRY(http_reply(connection, HTTP_STATUS_OK, HTTP_TEXT, done, strlen(done)));
        else
            WEFT_TRY(http_refuse(connection, (enum http_status)self->status));
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, serve, ((weft_socket, peer)), (struct http_connection connection; int status;))
{
    WEFT_BEGIN;
    http_open(&self->connection, self->peer);
    WEFT_DEFER {
        http_close(&self->connection);
    }
    do {
        WEFT_AWAIT(self->status, http_next_request(&self->connection));
        if (self->status <= 0)
            break;
        WEFT_AWAIT(self->status, route(&self->connection));
    } while (self->status == 0);
    server_log_end(self->status);
    WEFT_RETURN();
}

static int spawn_serve(weft_runtime *runtime, weft_socket peer)
{
    return weft_runtime_spawn(runtime, serve(peer), NULL);
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "http_server",
        .summary = "Serves /, /sleep?ms=N, /cpu?us=N, /block?ms=N, /count, /metrics and\n"
                   "/debug/tasks over HTTP/1.1.",
        .default_port = 8080,
        .spawn_connection = spawn_serve,
        .report = print_workers,
    };

    http_set_up();
    return server_main(&server, argc, argv);
}
