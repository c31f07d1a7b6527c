/* A connection, as both versions of HTTP use it. The parsers take whatever has arrived and the
 * writers build their own output, so in the clear it needs none of a stream's buffering, and goes
 * straight to the socket. One task may read while another writes. */
#pragma once

#include <weft/plain.h>

#include <string.h>

struct wire {
    weft_stream stream; /* It owns the socket. */
    bool is_secure;
    /* These are the reader's. */
    weft_bytes unparsed;
    union {
        weft_buffer *buffer; /* In the clear, it holds the input. */
        size_t shown;        /* With TLS, the stream holds this much input. */
    };
};

static inline weft_socket socket_of(const struct wire *wire)
{
    return (weft_socket){wire->stream.io};
}

/* Says whether the TLS handshake has agreed on HTTP/2. */
static inline bool has_chosen_http2(struct wire *wire)
{
    return strcmp(weft_tls_protocol(&wire->stream) ?: "", "h2") == 0;
}

static inline void take_input(struct wire *wire, size_t size)
{
    wire->unparsed = (weft_bytes){wire->unparsed.data + size, wire->unparsed.length - size};
}

/* Drops what is unparsed, and gives back its memory. */
static inline void release_input(struct wire *wire)
{
    wire->unparsed.length = 0;
    if (!wire->buffer)
        return;
    if (wire->is_secure) {
        weft_stream_consume(&wire->stream, wire->shown);
        weft_stream_trim(&wire->stream);
        wire->shown = 0;
    } else {
        weft_buffer_release(&wire->buffer);
    }
}

static inline ssize_t note_input(struct wire *wire, ssize_t count)
{
    if (count > 0 && wire->is_secure)
        wire->shown = (size_t)count;
    else if (count > 0)
        wire->unparsed = (weft_bytes){wire->buffer->data, (size_t)count};
    return count;
}

/* In an async function: replaces `unparsed` with new input. Gives how much, 0 at the end, or an
 * error. It is a macro because an idle connection would pay for a frame. */
#define AWAIT_INPUT(wire)                                                                  \
    (release_input(wire),                                                                  \
     note_input(wire, (wire)->is_secure                                                    \
                          ? await(weft_stream_peek(&(wire)->stream, &(wire)->unparsed, 1)) \
                          : await(weft_recv_pooled(socket_of(wire), &(wire)->buffer))))

/* In an async function: sends every byte, as weft_send_all() does. */
#define AWAIT_OUTPUT(wire, data, size, sent)                                         \
    ((wire)->is_secure ? await(weft_stream_write(&(wire)->stream, data, size, sent)) \
                       : await(weft_send_all(socket_of(wire), data, size, sent)))

/* These two do the same as calls, for a time-out to wrap. */
async ssize_t weft__http_receive(struct wire *wire);
async ssize_t weft__http_transmit(struct wire *wire, const char *data, size_t size, size_t *sent);

/* Gives how many bytes of output the peer has acknowledged, or 0 if the connection is not TCP. */
uint64_t weft__http_count_acknowledged(const struct wire *wire);

/* Ends the output, and drops input until the peer ends its own or a short time has passed. A close
 * with unread input would reset the connection, and a reset can destroy a response that the peer
 * has not read yet. */
async void weft__http_linger(struct wire *wire, weft_time write_timeout);

static inline void close_wire(struct wire *wire)
{
    release_input(wire);
    weft_stream_close(&wire->stream);
}
