/* The handshake's callbacks. They run under the connection's lock.
 *
 * A server's connection starts on its context's own SSL_CTX, which has the session cache and the
 * ticket keys, and moves to the SSL_CTX of the name that the client asks for. OpenSSL then takes
 * the certificate and the authorities from the new SSL_CTX, but neither its verify mode nor its
 * session id context. Two rules keep a move from skipping client authentication, whether weft or
 * one of the program's callbacks makes it:
 *
 * 1. Once the SSL_CTX is final, the connection takes on its verify settings.
 * 2. A session resumes only under the name, and with the authorities, that it began with. The name
 *    counts as it was spelt, because a program's callback may tell two spellings apart. */
#include "io/stream/tls/callbacks.h"

#include "io/stream/tls/connection.h"
#include "io/stream/tls/name.h"

#include <string.h>

/* Rule 1. This can only make the verify mode stricter. OpenSSL calls it after the callbacks that
 * may move a connection. */
static int adopt_verify_settings(SSL *ssl, void *argument)
{
    const struct weft__tls_connection *connection = weft__tls_connection_of(ssl);
    SSL_CTX *native = SSL_get_SSL_CTX(ssl);

    (void)argument;
    if (!connection || native == connection->context->native)
        return 1;
    SSL_set_verify(ssl, SSL_get_verify_mode(ssl) | SSL_CTX_get_verify_mode(native),
                   SSL_CTX_get_verify_callback(native));
    return SSL_set1_param(ssl, SSL_CTX_get0_param(native));
}

/* Rule 2. Where clients are not checked, a session survives the certificate's replacement. */
static bool bind_sessions(const struct weft__tls_connection *connection, const SSL_CTX *chosen)
{
    const struct weft__tls_profile *profile = weft__tls_profile_of(chosen);
    unsigned char terms[sizeof profile->id + sizeof connection->name_digest] = {0};
    unsigned char digest[SSL_MAX_SID_CTX_LENGTH];

    if (SSL_CTX_get_verify_mode(chosen) != SSL_VERIFY_NONE)
        memcpy(terms, profile->id, sizeof profile->id);
    memcpy(terms + sizeof profile->id, connection->name_digest, sizeof connection->name_digest);
    return EVP_Digest(terms, sizeof terms, digest, NULL, EVP_sha256(), NULL) &&
           SSL_set_session_id_context(connection->ssl, digest, sizeof digest);
}

static bool serve_name(struct weft__tls_connection *connection, const char *name)
{
    SSL_CTX *chosen = weft__tls_context_choose(connection->context, name);
    bool is_served = SSL_set_SSL_CTX(connection->ssl, chosen) &&
                     bind_sessions(connection, chosen) &&
                     (connection->name = strndup(name, TLSEXT_MAXLEN_host_name));

    SSL_CTX_free(chosen);
    return is_served;
}

/* OpenSSL calls it before it looks for a session, and again if it has asked for a second hello. */
static int read_hello(SSL *ssl, int *alert, void *argument)
{
    struct weft__tls_connection *connection = weft__tls_connection_of(ssl);
    unsigned char name_digest[sizeof connection->name_digest];
    struct weft__tls_name name = {0};
    const unsigned char *body = NULL;
    size_t size = 0;

    (void)argument;
    if (!connection)
        return SSL_CLIENT_HELLO_SUCCESS;
    if (SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &body, &size))
        weft__tls_name_from_extension(&name, body, size);
    if (EVP_Digest(body, size, name_digest, NULL, EVP_sha256(), NULL)) {
        if (connection->name) {
            *alert = SSL_AD_ILLEGAL_PARAMETER;
            return memcmp(name_digest, connection->name_digest, sizeof name_digest) == 0
                       ? SSL_CLIENT_HELLO_SUCCESS
                       : SSL_CLIENT_HELLO_ERROR;
        }
        memcpy(connection->name_digest, name_digest, sizeof name_digest);
        if (serve_name(connection, name.text))
            return SSL_CLIENT_HELLO_SUCCESS;
    }
    weft__tls_fail(connection, -ENOMEM, "out of memory");
    *alert = SSL_AD_INTERNAL_ERROR;
    return SSL_CLIENT_HELLO_ERROR;
}

/* RFC 6066 has a server say so when it has used the name. */
static int acknowledge_name(SSL *ssl, __attribute__((unused)) int *alert, void *argument)
{
    const struct weft__tls_connection *connection = weft__tls_connection_of(ssl);

    (void)argument;
    return connection && SSL_get_SSL_CTX(ssl) != connection->context->native ? SSL_TLSEXT_ERR_OK
                                                                             : SSL_TLSEXT_ERR_NOACK;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *length,
                           const unsigned char *offered, unsigned offered_size, void *argument)
{
    const struct weft__tls_profile *profile = argument;

    (void)ssl;
    return SSL_select_next_proto((unsigned char **)chosen, length, profile->protocols,
                                 profile->protocols_size, offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* Returning 0 leaves `made` to OpenSSL. */
static int keep_session(SSL *ssl, SSL_SESSION *made)
{
    const struct weft__tls_connection *connection = weft__tls_connection_of(ssl);

    if (connection && SSL_SESSION_is_resumable(made))
        weft__tls_cache_put(weft__tls_profile_of(SSL_get_SSL_CTX(ssl))->cache, connection->name,
                            made);
    return 0;
}

void weft__tls_install_callbacks(const weft_tls_context *context)
{
    SSL_CTX *native = context->native;
    struct weft__tls_profile *profile = weft__tls_profile_of(native);

    if (context->is_server) {
        SSL_CTX_set_client_hello_cb(native, read_hello, NULL);
        SSL_CTX_set_tlsext_servername_callback(native, acknowledge_name);
        SSL_CTX_set_cert_cb(native, adopt_verify_settings, NULL);
        if (profile->protocols_size > 0)
            SSL_CTX_set_alpn_select_cb(native, choose_protocol, profile);
    } else if (profile->cache) {
        SSL_CTX_set_session_cache_mode(native,
                                       SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
        SSL_CTX_sess_set_new_cb(native, keep_session);
    }
}
