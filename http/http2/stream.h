/* An HTTP/2 stream as the transport of an exchange. */
#pragma once

#include "state.h"

/* Readies a stream for `exchange`. It joins a session later. */
void weft__http2_stream_init(struct http2_stream *stream, weft_http_exchange *exchange);

enum attachment {
    ATTACHED,
    NO_ROOM,
    LIMIT_UNKNOWN, /* The server's settings have not come, and it might refuse a second stream. */
};

/* For a client: joins the session if that can take one more request. */
enum attachment weft__http2_try_attach(struct http2_session *session, struct http2_stream *stream);

/* Leaves the session, and resets the stream if it is still open. */
struct request_outcome weft__http2_detach(struct http2_stream *stream);
