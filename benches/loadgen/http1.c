/* HTTP/1.1 with keep-alive, one request at a time on each connection. */
#include "reply.h"

#include <err.h>
#include <http_parser.h>
#include <stdio.h>
#include <stdlib.h>

struct session {
    http_parser parser; /* First, so that a callback can get from it to the rest. */
    char name[16];      /* How a header's name starts. It may come in pieces. */
    size_t name_length;
};

static int on_begin(http_parser *parser)
{
    struct slot *slot = parser->data;
    if (!slot->route)
        errx(1, "a reply came that nobody asked for");
    return 0;
}

static int on_name(http_parser *parser, const char *data, size_t length)
{
    struct session *session = (struct session *)parser;
    for (size_t i = 0; i < length && session->name_length < sizeof session->name; i++)
        session->name[session->name_length++] = data[i];
    return 0;
}

static int on_value(http_parser *parser, const char *data, size_t length)
{
    (void)data, (void)length;
    struct session *session = (struct session *)parser;
    reply_header(parser->data, session->name, session->name_length);
    session->name_length = 0;
    return 0;
}

static int on_body(http_parser *parser, const char *data, size_t length)
{
    reply_body(parser->data, data, length);
    return 0;
}

static int on_complete(http_parser *parser)
{
    struct slot *slot = parser->data;
    slot->status = parser->status_code;
    reply_end(slot);
    return 0;
}

static void start(struct connection *connection)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        err(1, "calloc");
    http_parser_init(&session->parser, HTTP_RESPONSE);
    session->parser.data = connection->slots;
    connection->session = session;
}

static void request(struct slot *slot)
{
    char text[256];
    int length = snprintf(text, sizeof text, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n",
                          slot->route->path);
    connection_send(slot->connection, text, (size_t)length);
}

static void receive(struct connection *connection, const char *data, size_t length)
{
    static const http_parser_settings settings = {
        .on_message_begin = on_begin,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_body = on_body,
        .on_message_complete = on_complete,
    };
    http_parser *parser = connection->session;
    if (http_parser_execute(parser, &settings, data, length) != length)
        errx(1, "malformed reply: %s", http_errno_description(HTTP_PARSER_ERRNO(parser)));
}

const struct protocol protocol_http1 = {
    .alpn = "http/1.1",
    .start = start,
    .request = request,
    .receive = receive,
};
