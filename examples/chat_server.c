/* A chat room over TCP: each line goes to every guest. Nobody waits for a guest who does not keep
 * up; that guest is dropped. */
#include <stdio.h>

#include "common/server.h"

enum {
    LONGEST_LINE = 400,
    BACKLOG_LINES = 4096, /* how far behind the room a guest may fall */
    BATCH_BYTES = 16 * 1024,
};

#define WRITE_PATIENCE WEFT_SECONDS(2)
#define PAUSE_AFTER_LINE WEFT_MS(1)

/* Copied to each guest, so it needs no owner. */
struct message {
    char text[LONGEST_LINE + sizeof "guest 4294967295: "];
};

static WEFT_SENDER(struct message) room;

/* A broadcast never waits, and the room outlives its guests, so this cannot fail. */
static void post(unsigned guest, const char *separator, const char *text)
{
    struct message message = {0};

    (void)snprintf(message.text, sizeof message.text, "guest %u%s%s", guest, separator, text);
    weft_channel_try_send(room, message);
}

static async int hear_guest(weft_stream *stream, unsigned guest)
{
    weft_bytes line;

    while (try(await(weft_stream_read_line(stream, &line, LONGEST_LINE))) > 0) {
        post(guest, ": ", line.data);
        /* Otherwise one guest's flood would make all the others look slow. */
        try(await(weft_sleep(PAUSE_AFTER_LINE)));
    }
    return 0;
}

/* Gives -ETIMEDOUT if the guest stops reading, and -EOVERFLOW if it reads too slowly. */
static async int tell_guest(weft_stream *stream, WEFT_RECEIVER(struct message) feed)
{
    for (;;) {
        struct message message;

        try(await(weft_channel_recv(feed, &message)));

        ssize_t queued = try(weft_stream_printf(stream, "%s\n", message.text));
        if (queued >= BATCH_BYTES || weft_channel_length(feed) == 0)
            try(await(weft_timeout(WRITE_PATIENCE, weft_stream_flush(stream))));
    }
}

static const char *farewell(int heard, int told)
{
    if (told == -ETIMEDOUT || told == -EOVERFLOW)
        return "was dropped for being slow";
    return heard == -EMSGSIZE ? "was dropped for too long a line" : "left";
}

static async int host_guest(weft_socket peer, unsigned guest)
{
    WEFT_RECEIVER(struct message) feed;
    weft_stream stream;
    int heard = 0, told = 0;

    weft_stream_init(&stream, peer);
    defer {
        weft_stream_close(&stream);
    }
    try(weft_channel_subscribe(room, &feed));
    post(guest, " ", "joined");
    defer {
        weft_channel_release(&feed);
        post(guest, " ", farewell(heard, told));
    }
    return await(weft_select(WEFT_BRANCH(&heard, hear_guest(&stream, guest)),
                             WEFT_BRANCH(&told, tell_guest(&stream, feed))));
}

static int spawn_guest(weft_runtime *runtime, weft_socket peer)
{
    static unsigned guests; /* only the accepting task comes here */

    /* Left alone, the kernel would hold megabytes for a guest who has stopped reading. */
    weft_socket_set_option(peer, SOL_SOCKET, SO_SNDBUF, &(int){4 * BATCH_BYTES}, sizeof(int));
    return weft_runtime_spawn(runtime, host_guest(peer, ++guests), NULL);
}

static int open_room(weft_runtime *runtime)
{
    (void)runtime;
    return weft_broadcast_create(&room, NULL, BACKLOG_LINES);
}

static void close_room(void)
{
    weft_channel_release(&room);
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "chat_server",
        .summary = "Sends each client's lines to all clients, and drops those that fall behind.",
        .default_port = 7001,
        .spawn_connection = spawn_guest,
        .start = open_room,
        .stop = close_room,
    };

    return server_main(&server, argc, argv);
}
