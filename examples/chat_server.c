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

WEFT_ASYNC(int, hear_guest, ((weft_stream *, stream), (unsigned, guest)),
           (weft_bytes line; ssize_t consumed;))
{
    WEFT_BEGIN;
    for (;;) {
        WEFT_TRY(self->consumed, weft_stream_read_line(self->stream, &self->line, LONGEST_LINE));
        if (self->consumed == 0)
            WEFT_RETURN(0);
        post(self->guest, ": ", self->line.data);
        /* Otherwise one guest's flood would make all the others look slow. */
        WEFT_TRY(weft_sleep(PAUSE_AFTER_LINE));
    }
}

/* Gives -ETIMEDOUT if the guest stops reading, and -EOVERFLOW if it reads too slowly. */
WEFT_ASYNC(int, tell_guest, ((weft_stream *, stream), (WEFT_RECEIVER(struct message), feed)),
           (struct message message;))
{
    WEFT_BEGIN;
    for (;;) {
        WEFT_TRY(weft_channel_recv(self->feed, &self->message));

        ssize_t queued = weft_stream_printf(self->stream, "%s\n", self->message.text);
        WEFT_RETURN_IF_ERROR(queued);
        if (queued >= BATCH_BYTES || weft_channel_length(self->feed) == 0)
            WEFT_TRY(weft_timeout(WRITE_PATIENCE, weft_stream_flush(self->stream)));
    }
}

static const char *farewell(int heard, int told)
{
    if (told == -ETIMEDOUT || told == -EOVERFLOW)
        return "was dropped for being slow";
    return heard == -EMSGSIZE ? "was dropped for too long a line" : "left";
}

WEFT_ASYNC(int, host_guest, ((weft_socket, peer), (unsigned, guest)),
           (weft_stream stream; WEFT_RECEIVER(struct message) feed; int heard, told;))
{
    WEFT_BEGIN;
    weft_stream_init(&self->stream, self->peer);
    WEFT_DEFER {
        weft_stream_close(&self->stream);
    }
    WEFT_RETURN_IF_ERROR(weft_channel_subscribe(room, &self->feed));
    self->heard = self->told = 0;
    post(self->guest, " ", "joined");
    WEFT_DEFER {
        weft_channel_release(&self->feed);
        post(self->guest, " ", farewell(self->heard, self->told));
    }
    WEFT_TRY(weft_select(WEFT_BRANCH(&self->heard, hear_guest(&self->stream, self->guest)),
                         WEFT_BRANCH(&self->told, tell_guest(&self->stream, self->feed))));
    WEFT_RETURN(0);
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
