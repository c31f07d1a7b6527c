/* Reading requests with http-parser, and writing replies. */
#include "http.h"

#include "server.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_HEADER = 16 * 1024,
    LONGEST_TARGET = 4095,
    OUTPUT_SIZE = 16 * 1024,
    LONGEST_REPLY_HEAD = 256, /* without the content type */
};

#define PATIENCE_INSIDE_REQUEST WEFT_SECONDS(30)
#define PATIENCE_WHEN_CLOSING WEFT_SECONDS(2)

static int begin_request(http_parser *parser)
{
    struct http_connection *connection = parser->data;

    connection->is_inside_request = true;
    return weft_buffer_acquire(&connection->target, LONGEST_TARGET + 1);
}

static int extend_target(http_parser *parser, const char *text, size_t length)
{
    struct http_connection *connection = parser->data;
    weft_buffer *target = connection->target;

    connection->is_target_too_long |= length > LONGEST_TARGET - target->length;
    if (!connection->is_target_too_long) {
        memcpy(target->data + target->length, text, length);
        target->length += length;
    }
    return 0;
}

static int end_request(http_parser *parser)
{
    struct http_connection *connection = parser->data;

    connection->target->data[connection->target->length] = '\0';
    connection->is_inside_request = false;
    connection->keeps_alive = http_should_keep_alive(parser);
    http_parser_pause(parser, 1);
    return 0;
}

void http_set_up(void)
{
    http_parser_set_max_header_size(LONGEST_HEADER);
}

void http_open(struct http_connection *connection, weft_socket peer)
{
    *connection = (struct http_connection){.peer = peer, .keeps_alive = true};
    http_parser_init(&connection->parser, HTTP_REQUEST);
    connection->parser.data = connection;
}

void http_close(struct http_connection *connection)
{
    weft_buffer_release(&connection->input);
    weft_buffer_release(&connection->output);
    weft_buffer_release(&connection->target);
    weft_close(connection->peer);
}

/* Gives the status that the input deserves, or HTTP_STATUS_CONTINUE if more is needed. */
static enum http_status parse(struct http_connection *connection)
{
    static const http_parser_settings callbacks = {.on_message_begin = begin_request,
                                                   .on_url = extend_target,
                                                   .on_message_complete = end_request};
    const weft_buffer *input = connection->input;

    connection->parsed +=
        http_parser_execute(&connection->parser, &callbacks, input->data + connection->parsed,
                            input->length - connection->parsed);
    if (connection->parsed == input->length) {
        weft_buffer_release(&connection->input);
        connection->parsed = 0;
    }
    switch (HTTP_PARSER_ERRNO(&connection->parser)) {
    case HPE_OK:
        return HTTP_STATUS_CONTINUE;
    case HPE_PAUSED:
        http_parser_pause(&connection->parser, 0);
        return connection->is_target_too_long ? HTTP_STATUS_URI_TOO_LONG : HTTP_STATUS_OK;
    case HPE_CB_message_begin:
        return HTTP_STATUS_SERVICE_UNAVAILABLE;
    case HPE_HEADER_OVERFLOW:
        return HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
    default:
        return HTTP_STATUS_BAD_REQUEST;
    }
}

WEFT_ASYNC_DEFINE(int, http_flush, ((struct http_connection *, connection)), (ssize_t sent;))
{
    struct http_connection *connection = self->connection;

    WEFT_BEGIN;
    if (!connection->output)
        WEFT_RETURN(0);
    WEFT_AWAIT(self->sent, weft_send_all(connection->peer, connection->output->data,
                                         connection->output->length));
    weft_buffer_release(&connection->output);
    WEFT_RETURN(self->sent < 0 ? (int)self->sent : 0);
}

/* Closing with input unread resets the connection, which can destroy the last reply on its way. */
WEFT_ASYNC(int, linger, ((struct http_connection *, connection)), (ssize_t received;))
{
    WEFT_BEGIN;
    weft_socket_shutdown(self->connection->peer, SHUT_WR);
    do {
        weft_buffer_release(&self->connection->input);
        WEFT_AWAIT(self->received,
                   weft_recv_pooled(self->connection->peer, &self->connection->input));
    } while (self->received > 0);
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, http_next_request, ((struct http_connection *, connection)),
                  (ssize_t received; enum http_status status;))
{
    struct http_connection *connection = self->connection;

    WEFT_BEGIN;
    weft_buffer_release(&connection->target);
    while (connection->keeps_alive) {
        if (!connection->input) {
            WEFT_TRY(http_flush(connection));
            if (connection->is_inside_request)
                WEFT_AWAIT(self->received,
                           weft_timeout(PATIENCE_INSIDE_REQUEST,
                                        weft_recv_pooled(connection->peer, &connection->input)));
            else
                WEFT_AWAIT(self->received, weft_recv_pooled(connection->peer, &connection->input));
            if (self->received <= 0)
                WEFT_RETURN((int)self->received);
        }
        if ((self->status = parse(connection)) == HTTP_STATUS_OK)
            WEFT_RETURN(1);
        if (self->status != HTTP_STATUS_CONTINUE) {
            connection->keeps_alive = false;
            WEFT_TRY(http_refuse(connection, self->status));
        }
    }
    WEFT_TRY(http_flush(connection));
    WEFT_AWAIT(weft_timeout(PATIENCE_WHEN_CLOSING, linger(connection)));
    WEFT_RETURN(0);
}

/* snprintf would cost more than all the rest of a small request. */
static char *write_number(char *at, size_t number)
{
    char digits[24], *first = digits + sizeof digits;

    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return mempcpy(at, first, (size_t)(digits + sizeof digits - first));
}

static void write_head(struct http_connection *connection, enum http_status status,
                       const char *content_type, size_t length)
{
    weft_buffer *output = connection->output;
    char *at = write_number(stpcpy(output->data + output->length, "HTTP/1.1 "), status);

    at = stpcpy(stpcpy(at, " "), http_status_str(status));
    at = stpcpy(stpcpy(at, "\r\nContent-Type: "), content_type);
    at = write_number(stpcpy(at, "\r\nContent-Length: "), length);
    if (status == HTTP_STATUS_METHOD_NOT_ALLOWED)
        at = stpcpy(at, "\r\nAllow: GET, HEAD");
    if (!connection->keeps_alive)
        at = stpcpy(at, "\r\nConnection: close");
    else if (connection->parser.http_minor == 0)
        at = stpcpy(at, "\r\nConnection: keep-alive");
    output->length = (size_t)(stpcpy(at, "\r\n\r\n") - output->data);
}

static bool has_room(const weft_buffer *output, size_t size)
{
    return size <= output->capacity - output->length;
}

WEFT_ASYNC_DEFINE(int, http_reply,
                  ((struct http_connection *, connection), (enum http_status, status),
                   (const char *, content_type), (const char *, body), (size_t, length)),
                  (struct iovec parts[2]; ssize_t sent;))
{
    struct http_connection *connection = self->connection;

    WEFT_BEGIN;
    if (connection->output &&
        !has_room(connection->output, LONGEST_REPLY_HEAD + strlen(self->content_type)))
        WEFT_TRY(http_flush(connection));
    if (!connection->output && weft_buffer_acquire(&connection->output, OUTPUT_SIZE) < 0)
        WEFT_RETURN(-ENOMEM);
    write_head(connection, self->status, self->content_type, self->length);
    if (connection->parser.method == HTTP_HEAD)
        WEFT_RETURN(0);
    if (has_room(connection->output, self->length)) {
        memcpy(connection->output->data + connection->output->length, self->body, self->length);
        connection->output->length += self->length;
        WEFT_RETURN(0);
    }
    self->parts[0] = (struct iovec){connection->output->data, connection->output->length};
    self->parts[1] = (struct iovec){(void *)self->body, self->length};
    WEFT_AWAIT(self->sent, weft_send_vectored(connection->peer, self->parts, 2));
    weft_buffer_release(&connection->output);
    WEFT_RETURN(self->sent < 0 ? (int)self->sent : 0);
}

WEFT_ASYNC_DEFINE(int, http_refuse,
                  ((struct http_connection *, connection), (enum http_status, status)),
                  (char body[48];))
{
    WEFT_BEGIN;
    (void)snprintf(self->body, sizeof self->body, "%s\n", http_status_str(self->status));
    WEFT_TRY(http_reply(self->connection, self->status, HTTP_TEXT, self->body, strlen(self->body)));
    WEFT_RETURN(0);
}

bool http_path_is(const struct http_connection *connection, const char *path)
{
    const char *target = connection->target->data;
    size_t length = strlen(path);

    return strncmp(target, path, length) == 0 && (target[length] == '\0' || target[length] == '?');
}

bool http_query_number(const struct http_connection *connection, const char *name,
                       unsigned long most, unsigned long *number)
{
    char copy[LONGEST_TARGET + 1];
    char *query =
        strchr(memcpy(copy, connection->target->data, connection->target->length + 1), '?');

    for (char *rest = query ? query + 1 : NULL; rest;) {
        char *value = strsep(&rest, "&");

        if (strcmp(strsep(&value, "="), name) == 0)
            return value && server_read_number(value, most, number);
    }
    return false;
}
