/* Turning a stream's outgoing message into frames. */
#pragma once

#include "state.h"

void weft__http2_set_outgoing_callbacks(nghttp2_session_callbacks *callbacks);

/* Gives nghttp2 the head. With a body, nghttp2 then takes what the stream has lent. The caller
 * holds the lock. Gives 0 or an error. */
int weft__http2_submit_head(struct http2_stream *stream, bool has_body);

/* Likewise for "100 Continue". */
int weft__http2_submit_invitation(struct http2_stream *stream);
