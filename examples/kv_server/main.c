/* A key-value server that speaks the Redis protocol. docs/sync.md lists its commands and limits. */
#include "client.h"
#include "common/server.h"

static async void run_connection(weft_socket peer)
{
    defer {
        weft_close(peer);
    }
    server_log_end(await(serve_client(peer)));
}

static int spawn_connection(weft_runtime *runtime, weft_socket peer)
{
    return weft_spawn_pinned(runtime, run_connection(peer), NULL);
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "kv_server",
        .summary = "Stores strings and lists, and passes messages, over the Redis protocol.\n"
                   "A request may have 16 MiB and 4096 arguments; an inline one, 64 KiB.",
        .default_port = 6380,
        .spawn_connection = spawn_connection,
        .start = shards_start,
        .stop = shards_free,
    };

    return server_main(&server, argc, argv);
}
