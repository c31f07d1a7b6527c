/* TLS as a stream's filter. OpenSSL sees only memory, under a lock that is never held across an
 * await. The reader never sends, so it cannot be stuck behind the writer: whatever it has to say
 * goes with the next write. */
#pragma once

#include "io/stream/stream.h"
#include "io/stream/tls/bio.h"
#include "io/stream/tls/context.h"

struct weft__tls_session {
    struct weft__filter filter;
    weft_tls_context *context;

    /* These are constant after the handshake. */
    char *name;     /* the server's, in normal form; empty if a client sent none */
    char *protocol; /* NULL if there is none */
    unsigned char name_digest[SHA256_DIGEST_LENGTH]; /* the digest of the name that a server got */
    bool is_established, is_resumed;

    struct weft__lock lock; /* guards the rest */
    SSL *ssl;
    SSL_SESSION *offered; /* what a client asked to resume */
    struct weft__tls_records received, encoded;
    weft_tls_identity *peer; /* one block from malloc, made on demand */
    int error;               /* for good, once it is set */
    const char *failure;
    bool has_entered; /* the lock's holder has passed the gate */
    bool has_input_ended;
    bool has_decoded; /* some of the peer's data */
    bool is_drained;  /* OpenSSL has had all the input, and holds none of it. */
};

/* Call it, under a lock, until it returns 0 rather than -ENOMEM. */
int weft__tls_prepare_sessions(void);

/* Inside the gate, with both sides claimed. Makes a session of `native` the stream's filter.
 * Returns 0 or -ENOMEM. */
int weft__tls_attach(struct weft__stream *stream, weft_tls_context *context, SSL_CTX *native);

/* Each gives NULL if there is none. */
struct weft__tls_session *weft__tls_session_on(weft_stream *stream);
struct weft__tls_session *weft__tls_session_of(const SSL *ssl);

/* Takes the lock, and gives the session's error. Without one, the caller may use OpenSSL. */
int weft__tls_lock(struct weft__tls_session *session);

/* Returns `result`. */
int weft__tls_unlock(struct weft__tls_session *session, int result);

/* With the lock held. Ends the session unless it has failed already, and gives its error. */
int weft__tls_fail(struct weft__tls_session *session, int error, const char *failure);

/* With the lock held. Turns the result of a call into OpenSSL into a count, 0 at the end, -EAGAIN
 * or an error. */
int weft__tls_translate_result(struct weft__tls_session *session, int result);
