#include "wire.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void wire_adopt(struct wire *wire, weft_socket socket)
{
    wire->socket = socket;
    wire->queued = 0;
    weft_stream_init(&wire->input, socket);
}

void wire_close(struct wire *wire)
{
    weft_stream_close(&wire->input);
    wire->socket = (weft_socket){0};
}

async int wire_connect(struct wire *wire, const weft_address *address)
{
    weft_socket socket;

    if (!wire->socket.io.id) {
        try(await(weft_connect(&socket, address)));
        wire_adopt(wire, socket);
    }
    return 0;
}

void wire_printf(struct wire *wire, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    wire->queued += vsnprintf(wire->output + wire->queued, sizeof wire->output - wire->queued,
                              format, arguments);
    va_end(arguments);
    assert(wire->queued < sizeof wire->output);
}

async int wire_send(struct wire *wire)
{
    try(await(weft_send_all(wire->socket, wire->output, wire->queued)));
    wire->queued = 0;
    return 0;
}

async int wire_receive(struct wire *wire, char **line)
{
    weft_bytes bytes;

    if (try(await(weft_stream_read_line(&wire->input, &bytes, LONGEST_LINE))) == 0)
        return -EPIPE;
    *line = bytes.data;
    return strlen(bytes.data) == bytes.length ? 0 : -EPROTO;
}
