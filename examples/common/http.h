/* The server's side of an HTTP/1.1 connection, with keep-alive and pipelining.
 *
 * Replies collect in one buffer until the input runs out, so a pipelined burst costs one send. An
 * idle connection holds no buffer. Request bodies are read and dropped. */
#pragma once

#include <http_parser.h>
#include <weft/weft.h>

#define HTTP_TEXT "text/plain"

struct http_connection {
    /* The current request. */
    http_parser parser;  /* its `method`, for one */
    weft_buffer *target; /* as a string */
    bool keeps_alive;

    bool is_inside_request;
    bool is_target_too_long;
    weft_socket peer;
    weft_buffer *input, *output;
    size_t parsed; /* bytes of `input` */
};

/* Once, before any connection. */
void http_set_up(void);

/* The connection owns `peer` from now on. */
void http_open(struct http_connection *connection, weft_socket peer);
void http_close(struct http_connection *connection);

/* Gives 1 for a request, which needs one reply; 0 when the connection is over; or an error. It
 * answers a bad request itself. */
WEFT_ASYNC_DECLARE(int, http_next_request, ((struct http_connection *, connection)));

/* Each gives 0 or an error. */
WEFT_ASYNC_DECLARE(int, http_reply,
                   ((struct http_connection *, connection), (enum http_status, status),
                    (const char *, content_type), (const char *, body), (size_t, length)));
/* Replies with the status's own words. */
WEFT_ASYNC_DECLARE(int, http_refuse,
                   ((struct http_connection *, connection), (enum http_status, status)));
/* Sends the replies so far, as a handler should before it waits. */
WEFT_ASYNC_DECLARE(int, http_flush, ((struct http_connection *, connection)));

bool http_path_is(const struct http_connection *connection, const char *path);

/* Reads a query parameter that must be a whole number, up to `most`. */
bool http_query_number(const struct http_connection *connection, const char *name,
                       unsigned long most, unsigned long *number);
