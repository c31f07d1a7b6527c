/* The life of an HTTP/2 connection. */
#pragma once

#include "state.h"

/* The caller has set the session's constant members, and zeroed the rest. Gives 0 or -ENOMEM. */
int weft__http2_open(struct http2_session *session);

/* Runs the connection until it ends, and says whether it has written all that it had. Then call
 * weft__http2_fail(), even if this was not entered. */
async bool weft__http2_run(struct http2_session *session);

/* Closes every stream, and tells their users. */
void weft__http2_fail(struct http2_session *session);

/* Also cancels the tasks that have ended their responses. */
void weft__http2_cancel_tasks(struct http2_session *session);

/* Frees an opened session, once every stream has been detached. */
void weft__http2_destroy(struct http2_session *session);

/* For a server: the first call warns the client with a GOAWAY, and the second, a round trip later,
 * names the last stream that will be served. For a client: the connection ends once it has no
 * stream. Any thread. */
void weft__http2_retire(struct http2_session *session);
