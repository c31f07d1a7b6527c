/* Starting TLS on a stream, as a client or as a server. */
#include "io/stream/tls/connection.h"
#include "io/stream/tls/exit_guard.h"
#include "io/stream/tls/name.h"

#include <openssl/x509v3.h>
#include <string.h>

/* An address is matched only against a certificate's addresses, and is never sent as a name. */
static bool expect_host(SSL *ssl, const struct weft__tls_name *host, bool ignores_common_name)
{
    X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);

    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS |
                               (ignores_common_name ? X509_CHECK_FLAG_NEVER_CHECK_SUBJECT : 0));
    if (host->address_size > 0)
        return X509_VERIFY_PARAM_set1_ip(checks, host->address, host->address_size);
    return X509_VERIFY_PARAM_set1_host(checks, host->text, 0) &&
           SSL_set_tlsext_host_name(ssl, host->text);
}

static int begin_as_client(weft_stream *stream, weft_tls_context *context,
                           const struct weft__tls_name *host)
{
    SSL_CTX *chosen = weft__tls_context_choose(context, host->text);
    const struct weft__tls_profile *profile = weft__tls_profile_of(chosen);
    int status = weft__tls_attach(weft__stream_of(stream), context, chosen);

    /* After a success, the SSL keeps the profile alive. */
    SSL_CTX_free(chosen);
    if (status < 0)
        return status;

    struct weft__tls_connection *connection = weft__tls_connection_on(stream);
    SSL_set_connect_state(connection->ssl);
    if (!(connection->name = strndup(host->text, sizeof host->text)) ||
        !expect_host(connection->ssl, host, profile->ignores_common_name))
        return -ENOMEM;
    if (profile->cache && (connection->offered = weft__tls_cache_take(profile->cache, host->text)))
        SSL_set_session(connection->ssl, connection->offered);
    return 0;
}

static int begin_as_server(weft_stream *stream, weft_tls_context *context)
{
    int status = weft__tls_attach(weft__stream_of(stream), context, context->native);

    if (status == 0)
        SSL_set_accept_state(weft__tls_connection_on(stream)->ssl);
    return status;
}

static bool parse_host(struct weft__tls_name *name, const char *host)
{
    return host && weft__tls_name_parse(name, host, strlen(host));
}

static bool is_host(const char *host)
{
    struct weft__tls_name name;

    return parse_host(&name, host);
}

static int begin(weft_stream *stream, weft_tls_context *context, const char *host)
{
    struct weft__tls_name name;

    if (!context->is_server && !parse_host(&name, host))
        return -EINVAL;
    if (!weft__tls_enter())
        return -ECANCELED;

    int status = context->is_server ? begin_as_server(stream, context)
                                    : begin_as_client(stream, context, &name);
    weft__tls_leave();
    return status;
}

/* weft's callbacks make a server ask for the client's certificate. But the program may have
 * replaced them, and moved the connection to an SSL_CTX that requires one. The server must then
 * refuse a client that it never asked. */
static bool has_skipped_authentication(const SSL *ssl)
{
    int verify_mode = SSL_CTX_get_verify_mode(SSL_get_SSL_CTX(ssl));

    return SSL_is_server(ssl) && verify_mode & SSL_VERIFY_FAIL_IF_NO_PEER_CERT &&
           SSL_get_SSL_CTX(ssl) != weft__tls_connection_of(ssl)->context->native &&
           !SSL_get0_peer_certificate(ssl);
}

/* With the lock held. Gives 0 once the handshake is complete, -EAGAIN or an error. */
static int step_handshake(struct weft__tls_connection *connection)
{
    int result = weft__tls_translate_result(connection, SSL_do_handshake(connection->ssl));
    const unsigned char *protocol;
    unsigned length;

    if (result <= 0)
        return result ?: weft__tls_fail(connection, -ECONNRESET, "the peer closed TLS early");
    if (has_skipped_authentication(connection->ssl))
        return weft__tls_fail(connection, -EPROTO, "the client has shown no certificate");
    SSL_get0_alpn_selected(connection->ssl, &protocol, &length);
    if (length > 0 && !(connection->protocol = strndup((const char *)protocol, length)))
        return -ENOMEM;
    connection->is_resumed = SSL_session_reused(connection->ssl);
    connection->is_established = true;
    return 0;
}

WEFT_ASYNC(int, run_handshake,
           ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)),
           (struct weft__tls_connection * connection; int result, status;))
{
    struct weft__stream *stream = weft__stream_of(self->stream);

    WEFT_BEGIN;
    WEFT__HOLD_ROLE(stream, WEFT__READER)
    WEFT__HOLD_ROLE(stream, WEFT__WRITER)
    if (!self->context || self->context->is_server != !self->host || stream->filter)
        WEFT_RETURN(-EINVAL);
    WEFT_DEFER {
        /* After a failed handshake, the stream must not carry on in plain text. */
        if (self->weft__result < 0)
            weft__store(&stream->fatal_error, -EPROTO, RELAXED);
    }
    WEFT__CHECKPOINT();
    WEFT_TRY(weft__stream_drain(stream));
    WEFT_RETURN_IF_ERROR(begin(self->stream, self->context, self->host));
    self->connection = weft__tls_connection_on(self->stream);
    for (;;) {
        self->result = weft__tls_unlock(self->connection, weft__tls_lock(self->connection)
                                                              ?: step_handshake(self->connection));
        if (self->result == -ENOMEM)
            WEFT_RETURN(-ENOMEM);
        /* This sends the next handshake message or, after a failure, the alert that tells the peer
         * why. */
        WEFT_AWAIT(self->status, weft__stream_drain(stream));
        if (self->result == 0 && !self->host &&
            (self->status == -EPIPE || self->status == -ECONNRESET)) {
            /* The client has finished and left without waiting for our last message. What it sent
             * can still be read, and a flush before that read must not fail in its turn. */
            weft__bytes_clear(&stream->filter->outgoing);
            stream->owes_flush = false;
            WEFT_RETURN(0);
        }
        if (self->result != -EAGAIN)
            WEFT_RETURN(self->result ?: self->status);
        if (self->status < 0)
            WEFT_RETURN(self->status);
        WEFT_TRY(weft__stream_feed_filter(stream, weft__filter_feed_sequence(stream->filter)));
    }
}

WEFT_ASYNC_DEFINE(int, weft_tls_connect,
                  ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)),
                  ())
{
    WEFT_BEGIN;
    if (!is_host(self->host))
        WEFT_RETURN(-EINVAL);
    WEFT_TRY(run_handshake(self->stream, self->context, self->host));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, weft_tls_accept, ((weft_stream *, stream), (weft_tls_context *, context)),
                  ())
{
    WEFT_BEGIN;
    WEFT_TRY(run_handshake(self->stream, self->context, NULL));
    WEFT_RETURN(0);
}
