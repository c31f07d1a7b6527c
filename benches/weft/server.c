/* weft's HTTP server with the routes that only benchmarks need. */
#include "common/server.h"
#include "common/http.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_BYTES = 1024 * 1024,
    LONGEST_SPIN_US = 10 * 1000 * 1000
};

static char filler[MOST_BYTES];
static unsigned first_worker_count;

struct reply {
    enum http_status status;
    const char *body;
    size_t length;
    char number[16];
};

static int resize(weft_runtime *runtime)
{
    unsigned count = weft_worker_count(runtime);

    return count == first_worker_count ? weft_worker_add(runtime)
                                       : weft_worker_retire(runtime, (int)count - 1);
}

static void route(const struct http_connection *connection, struct reply *reply)
{
    static const char greeting[] = "Hello, world!\n";
    unsigned long amount;

    *reply = (struct reply){.status = HTTP_STATUS_OK, .body = greeting, .length = strlen(greeting)};
    if (http_path_is(connection, "/"))
        return;
    if (http_path_is(connection, "/cpu") &&
        http_query_number(connection, "us", LONGEST_SPIN_US, &amount)) {
        server_spin(WEFT_US(amount));
    } else if (http_path_is(connection, "/bytes") &&
               http_query_number(connection, "n", MOST_BYTES, &amount)) {
        reply->body = filler;
        reply->length = amount;
    } else if (http_path_is(connection, "/worker")) {
        reply->body = reply->number;
        reply->length =
            (size_t)snprintf(reply->number, sizeof reply->number, "%d", weft_worker_number());
    } else if (!http_path_is(connection, "/resize")) {
        reply->status = HTTP_STATUS_NOT_FOUND;
    } else if (resize(weft_runtime_current()) < 0) {
        reply->status = HTTP_STATUS_INTERNAL_SERVER_ERROR;
    }
}

WEFT_ASYNC(void, serve, ((weft_socket, peer)),
           (struct http_connection connection; struct reply reply; int status;))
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
        route(&self->connection, &self->reply);
        WEFT_AWAIT(self->status, http_reply(&self->connection, self->reply.status, HTTP_TEXT,
                                            self->reply.body, self->reply.length));
    } while (self->status == 0);
    server_log_end(self->status);
    WEFT_RETURN();
}

static int spawn_serve(weft_runtime *runtime, weft_socket peer)
{
    return weft_runtime_spawn(runtime, serve(peer), NULL);
}

static int start(weft_runtime *runtime)
{
    first_worker_count = weft_worker_count(runtime);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "weft_server http",
        .summary = "Serves /, /cpu?us=N, /bytes?n=N, /worker and /resize over HTTP/1.1.",
        .may_add_worker = true,
        .spawn_connection = spawn_serve,
        .start = start,
    };
    int skipped = argc > 1 && strcmp(argv[1], "http") == 0;

    memset(filler, 'x', sizeof filler);
    http_set_up();
    return server_main(&server, argc - skipped, argv + skipped);
}
