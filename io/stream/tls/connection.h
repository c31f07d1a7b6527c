/* A TLS connection, as a stream's filter. Here a "session" always means OpenSSL's SSL_SESSION, the
 * state that a later connection may resume.
 *
 * OpenSSL does no I/O: it reads records from `received` and writes them to `encoded`, through the
 * BIO of bio.h. The stream's reader and writer may run at once, so each calls OpenSSL under the
 * connection's lock, and never holds that across an await.
 *
 * 1. The handshake (handshake.c) holds both roles, and attaches the connection to the stream.
 * 2. It steps OpenSSL, sends what that wrote and feeds it input, until OpenSSL has finished.
 * 3. Then the reader decodes and the writer encodes. The reader never sends, so a blocked writer
 *    cannot hold it up. Any reply that OpenSSL makes during a read goes out with the next write.
 * 4. A shutdown sends the closing alert, and lingers (io/stream/linger.c).
 *
 * The first error from OpenSSL is final, and every later call gives it. */
#pragma once

#include "io/stream/stream.h"
#include "io/stream/tls/bio.h"
#include "io/stream/tls/context.h"

struct weft__tls_connection {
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
    int error;               /* it never changes once it is set */
    const char *failure;
    bool has_entered; /* the lock's holder is inside the exit guard */
    bool has_input_ended;
    bool has_decoded; /* the reader has had some of the peer's data */
    bool is_drained;  /* OpenSSL has consumed all the input, and buffers none of it */
};

/* Sets up what the process needs once. The caller holds a lock, and may call it again after
 * -ENOMEM. */
int weft__tls_prepare_connections(void);

/* The caller is inside the exit guard, and holds the reader's and the writer's role. Makes a
 * connection from `native`, as the stream's filter. Returns 0 or -ENOMEM. */
int weft__tls_attach(struct weft__stream *stream, weft_tls_context *context, SSL_CTX *native);

/* Each gives NULL if there is none. */
struct weft__tls_connection *weft__tls_connection_on(weft_stream *stream);
struct weft__tls_connection *weft__tls_connection_of(const SSL *ssl);

/* Takes the lock, enters the exit guard, and gives the connection's error. If that is 0, the caller
 * may use OpenSSL. Either way it must call weft__tls_unlock. */
int weft__tls_lock(struct weft__tls_connection *connection);

/* Returns `result`. */
int weft__tls_unlock(struct weft__tls_connection *connection, int result);

/* With the lock held. Records the error unless the connection has failed already, and gives its
 * first error. */
int weft__tls_fail(struct weft__tls_connection *connection, int error, const char *failure);

/* With the lock held. Turns the result of a call into OpenSSL into a count, 0 at the end, -EAGAIN
 * or an error. */
int weft__tls_translate_result(struct weft__tls_connection *connection, int result);
