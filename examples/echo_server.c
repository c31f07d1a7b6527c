/* A TCP server that sends back whatever it receives. */
#include "common/server.h"

/* An idle connection holds no buffer, so it costs a few hundred bytes. */
WEFT_ASYNC(void, echo, ((weft_socket, peer)), (weft_buffer * buffer; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        weft_close(self->peer);
    }
    do {
        WEFT_AWAIT(self->result, weft_recv_pooled(self->peer, &self->buffer));
        if (self->result > 0) {
            WEFT_AWAIT(self->result,
                       weft_send_all(self->peer, self->buffer->data, self->buffer->length));
            weft_buffer_release(&self->buffer);
        }
    } while (self->result > 0);
    server_log_end(self->result);
    WEFT_RETURN();
}

static int spawn_echo(weft_runtime *runtime, weft_socket peer)
{
    return weft_runtime_spawn(runtime, echo(peer), NULL);
}

int main(int argc, char **argv)
{
    static const struct server server = {
        .name = "echo_server",
        .summary = "Sends back every byte that a TCP client sends.",
        .default_port = 7000,
        .spawn_connection = spawn_echo,
    };

    return server_main(&server, argc, argv);
}
