/* Parses with http-parser, as weft's example does, and serves the routes. */
#include "http_session.h"

#include "task.h"

#include <string.h>

enum {
    MAX_BODY = 1 << 20,
    MAX_HEAD = 128,
    LONGEST_STEP_NS = 1000
};

#define HEAD(status) "HTTP/1.1 " status "\r\nContent-Type: text/plain\r\nContent-Length: "

static char *reserve(struct http_session *session, size_t length)
{
    if (session->output_length + length > session->output_capacity) {
        session->output_capacity = 2 * (session->output_length + length);
        session->output = realloc(session->output, session->output_capacity);
        if (!session->output)
            err(1, "realloc");
    }
    return session->output + session->output_length;
}

static void append(struct http_session *session, const char *text)
{
    size_t length = strlen(text);
    memcpy(reserve(session, length), text, length);
    session->output_length += length;
}

/* Writes the head, and returns where the body goes. */
static char *begin_reply(struct http_session *session, size_t body_length)
{
    char *head = reserve(session, MAX_HEAD + body_length);
    size_t head_length = (size_t)sprintf(head, HEAD("200 OK") "%zu\r\n\r\n", body_length);
    session->output_length += head_length + body_length;
    return head + head_length;
}

static bool has_number(const char *path, const char *prefix, size_t *number)
{
    if (strncmp(path, prefix, strlen(prefix)))
        return false;
    *number = strtoul(path + strlen(prefix), NULL, 10);
    return true;
}

static void spin(uint64_t length_ns)
{
    for (uint64_t done = 0, last = task_clock_ns(CLOCK_MONOTONIC), now; done < length_ns;
         last = now) {
        now = task_clock_ns(CLOCK_MONOTONIC);
        done += now - last < LONGEST_STEP_NS ? now - last : LONGEST_STEP_NS;
    }
}

static int on_complete(http_parser *parser)
{
    static const char hello[] = HEAD("200 OK") "14\r\n\r\nHello, world!\n";
    struct http_session *session = parser->data;
    const char *path = session->path;
    session->path[session->path_length] = '\0';
    session->path_length = 0;

    size_t number;
    if (!strcmp(path, "/")) {
        append(session, hello);
    } else if (has_number(path, "/cpu?us=", &number)) {
        spin(number * 1000);
        append(session, hello);
    } else if (has_number(path, "/bytes?n=", &number) && number <= MAX_BODY) {
        memset(begin_reply(session, number), 'x', number);
    } else if (!strcmp(path, "/worker")) {
        char text[16];
        size_t length = (size_t)sprintf(text, "%u\n", session->worker);
        memcpy(begin_reply(session, length), text, length);
    } else {
        append(session, HEAD("404 Not Found") "0\r\n\r\n");
    }
    return 0;
}

static int on_url(http_parser *parser, const char *data, size_t length)
{
    struct http_session *session = parser->data;
    if (length >= sizeof session->path - session->path_length)
        return -1;
    memcpy(session->path + session->path_length, data, length);
    session->path_length += length;
    return 0;
}

void http_session_init(struct http_session *session, unsigned worker)
{
    *session = (struct http_session){.worker = worker};
    http_parser_init(&session->parser, HTTP_REQUEST);
    session->parser.data = session;
}

void http_session_destroy(struct http_session *session)
{
    free(session->output);
}

bool http_session_feed(struct http_session *session, const char *data, size_t length)
{
    static const http_parser_settings settings = {
        .on_url = on_url,
        .on_message_complete = on_complete,
    };
    session->output_length = 0;
    return http_parser_execute(&session->parser, &settings, data, length) == length;
}
