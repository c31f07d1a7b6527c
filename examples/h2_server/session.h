/* One connection's HTTP/2 state, on nghttp2. It does no I/O, and one task at a time may use it. */
#pragma once

#include "routes.h"

#include <nghttp2/nghttp2.h>

#define MOST_STREAMS 512

struct session {
    nghttp2_session *protocol;
    struct route route; /* of the header block being read */
    bool is_get;

    /* Called for each request. After false the stream is refused, and the client may try again. */
    bool (*start_request)(struct session *session, int32_t stream, struct route route);
};

/* Each returns 0, or -ENOMEM or -EPROTO, after which the connection must end. */
int session_open(struct session *session);
int session_feed(struct session *session, const weft_buffer *input);
int session_reply(struct session *session, int32_t stream, int status);

/* Appends frames to `output` until there are no more, or it is nearly full. */
int session_drain(struct session *session, weft_buffer *output);

bool session_has_output(const struct session *session);
bool session_is_over(const struct session *session);
void session_close(struct session *session);
