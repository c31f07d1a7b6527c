/* A TCP server that sends back whatever it receives. */
#include "common/server.h"

/* An idle connection holds no buffer, so it costs a few hundred bytes. */
static async void echo(weft_socket peer)
{
    weft_buffer *buffer;
    ssize_t result;

    defer {
        weft_close(peer);
    }
    while ((result = await(weft_recv_pooled(peer, &buffer))) > 0) {
        result = await(weft_send_all(peer, buffer->data, buffer->length));
        weft_buffer_release(&buffer);
        if (result < 0)
            break;
    }
    server_log_end(result);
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
