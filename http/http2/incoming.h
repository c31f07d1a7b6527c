/* What arriving frames do to a session and its streams. */
#pragma once

#include "state.h"

void weft__http2_set_incoming_callbacks(nghttp2_session_callbacks *callbacks);

/* Counts a stream that the client has reset, or made the server reset, and ends the connection if
 * there are too many. */
void weft__http2_count_reset(struct http2_session *session);
