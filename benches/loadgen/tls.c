/* The client offers one version, one cipher and one application protocol, so that no server can
 * choose cheaper ones than its rivals have. */
#include "tls.h"

#include <err.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static _Noreturn void fail(const char *step)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    errx(1, "TLS %s: %s", step, reason ? reason : strerror(errno));
}

static SSL_CTX *create_context(void)
{
    char offer[16];
    int length = snprintf(offer, sizeof offer, "%c%s", (int)strlen(plan.protocol->alpn),
                          plan.protocol->alpn);

    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") ||
        SSL_CTX_set_alpn_protos(context, (const unsigned char *)offer, (unsigned)length) != 0)
        fail("settings");
    if (!SSL_CTX_load_verify_locations(context, plan.trust_file, NULL))
        fail(plan.trust_file);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    signal(SIGPIPE, SIG_IGN); /* OpenSSL sends without MSG_NOSIGNAL. */
    return context;
}

void tls_start(struct connection *connection)
{
    static SSL_CTX *context;
    if (!context)
        context = create_context();

    SSL *tls = SSL_new(context);
    if (!tls || !SSL_set_fd(tls, connection->fd) || SSL_connect(tls) != 1)
        fail("handshake");

    /* OpenSSL refuses a protocol that was not offered, but lets a server choose none. */
    const unsigned char *chosen;
    unsigned chosen_length;
    SSL_get0_alpn_selected(tls, &chosen, &chosen_length);
    if (!chosen_length)
        errx(1, "the server did not agree to %s", plan.protocol->alpn);

    /* From here on the event loop reads the socket, so that half a record cannot block it. */
    BIO *input = BIO_new(BIO_s_mem());
    if (!input)
        fail("buffer");
    SSL_set0_rbio(tls, input);
    connection->tls = tls;
}

void tls_send(struct connection *connection, const void *data, size_t length)
{
    if (length && SSL_write(connection->tls, data, (int)length) <= 0)
        fail("send");
}

void tls_receive(struct connection *connection, const char *data, size_t length)
{
    static char record[SSL3_RT_MAX_PLAIN_LENGTH];
    BIO *input = SSL_get_rbio(connection->tls);

    if (BIO_write(input, data, (int)length) <= 0)
        fail("buffer");
    while (BIO_pending(input) > 0) {
        int result = SSL_read(connection->tls, record, sizeof record);
        if (result > 0)
            plan.protocol->receive(connection, record, (size_t)result);
        else if (SSL_get_error(connection->tls, result) == SSL_ERROR_ZERO_RETURN)
            errx(1, "the server closed a connection");
        else if (!SSL_want_read(connection->tls))
            fail("receive");
    }
}
