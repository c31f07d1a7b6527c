/* HTTP/1.1 with keep-alive, one request at a time on each connection. */
#include "reply.h"

#include <err.h>
#include <http_parser.h>
#include <stdio.h>
#include <stdlib.h>

static int on_begin(http_parser *parser)
{
    struct slot *slot = parser->data;
    if (!slot->route)
        errx(1, "a reply came that nobody asked for");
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
    http_parser *parser = malloc(sizeof *parser);
    if (!parser)
        err(1, "malloc");
    http_parser_init(parser, HTTP_RESPONSE);
    parser->data = connection->slots;
    connection->session = parser;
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
        .on_body = on_body,
        .on_message_complete = on_complete,
    };
    http_parser *parser = connection->session;
    if (http_parser_execute(parser, &settings, data, length) != length)
        errx(1, "malformed reply: %s", http_errno_description(HTTP_PARSER_ERRNO(parser)));
}

const struct protocol protocol_http1 = {.start = start, .request = request, .receive = receive};
