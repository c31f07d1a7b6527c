/* A connection's calls, and the lingering close of RFC 9112, section 9.6. */
#include "wire.h"

#include <netinet/tcp.h>

/* These count from when the peer has acknowledged all of the output. */
#define LONGEST_SILENCE WEFT_SECONDS(2)
#define LONGEST_LINGER WEFT_SECONDS(10)

/* The kernel may hold many pieces of output, so the peer gets this many write time-outs for that.
 */
enum {
    TIME_OUTS_FOR_DELIVERY = 4
};

async ssize_t weft__http_receive(struct wire *wire)
{
    return AWAIT_INPUT(wire);
}

async ssize_t weft__http_transmit(struct wire *wire, const char *data, size_t size, size_t *sent)
{
    return AWAIT_OUTPUT(wire, data, size, sent);
}

/* For a connection whose output has been ended. */
static bool is_delivering(const struct wire *wire)
{
    struct tcp_info info;

    return weft_socket_get_option(socket_of(wire), IPPROTO_TCP, TCP_INFO, &info, sizeof info) > 0 &&
           info.tcpi_state == TCP_FIN_WAIT1;
}

async void weft__http_linger(struct wire *wire, weft_time write_timeout)
{
    weft_time began = weft_now(), deadline = weft_after(LONGEST_LINGER);

    if (await(weft_timeout(write_timeout, weft_stream_shutdown(&wire->stream))) < 0)
        return;
    while (weft_now() < deadline) {
        bool is_awaited =
            (weft_now() - began) / TIME_OUTS_FOR_DELIVERY < write_timeout && is_delivering(wire);
        ssize_t count = await(weft_timeout(LONGEST_SILENCE, weft__http_receive(wire)));

        if (count <= 0 && (count != -ETIMEDOUT || !is_awaited || weft_cancelled()))
            return;
        if (is_awaited)
            deadline = weft_after(LONGEST_LINGER);
    }
}
