/* A connection's calls, and the lingering close of RFC 9112, section 9.6. */
#include "wire.h"

#include <linux/tcp.h>

/* The C library's header names this state, but lacks the count of acknowledged bytes. */
enum {
    FIN_WAIT1 = 4
};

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

/* Gives zeros for a connection that is not TCP. */
static struct tcp_info tcp_info_of(const struct wire *wire)
{
    struct tcp_info info = {0};

    (void)weft_socket_get_option(socket_of(wire), IPPROTO_TCP, TCP_INFO, &info, sizeof info);
    return info;
}

uint64_t weft__http_count_acknowledged(const struct wire *wire)
{
    return tcp_info_of(wire).tcpi_bytes_acked;
}

/* For a connection whose output has been ended. */
static bool is_delivering(const struct wire *wire)
{
    return tcp_info_of(wire).tcpi_state == FIN_WAIT1;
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
