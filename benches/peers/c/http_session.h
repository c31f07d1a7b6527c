/* HTTP/1.1 without I/O for the C peers: bytes in, replies out. It has no route that waits. */
#pragma once

#include <http_parser.h>
#include <stdbool.h>

struct http_session {
    http_parser parser;
    unsigned worker;
    char path[64];
    size_t path_length;
    char *output;
    size_t output_length;
    size_t output_capacity;
};

void http_session_init(struct http_session *session, unsigned worker);
void http_session_destroy(struct http_session *session);

/* Replaces the output with the replies to each request that `data` completes.
 * Returns false if the input is malformed. */
bool http_session_feed(struct http_session *session, const char *data, size_t length);
