/* A scenario of TLS, with a certificate that is made when the program starts. */
#include "faults/scenarios/streams.h"

#if WEFT_HAVE_OPENSSL
#include <openssl/pem.h>
#include <sys/mman.h>

#define HOST "weft.test"

static weft_tls_context *client, *server;

static void write_certificate_and_key(FILE *file)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    X509 *certificate = X509_new();

    CHECK(key && certificate);

    X509_NAME *name = X509_get_subject_name(certificate);
    CHECK(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)HOST, -1, -1,
                                     0));
    CHECK(X509_set_issuer_name(certificate, name) && X509_set_pubkey(certificate, key));
    CHECK(X509_gmtime_adj(X509_getm_notBefore(certificate), -3600));
    CHECK(X509_time_adj_ex(X509_getm_notAfter(certificate), 365, 0, NULL));
    CHECK(X509_sign(certificate, key, NULL) && PEM_write_X509(file, certificate));
    CHECK(PEM_write_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL) && fflush(file) == 0);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

/* Once, since that costs several times what a run does. */
__attribute__((constructor)) static void create_contexts(void)
{
    FILE *file = fdopen(memfd_create("certificate", MFD_CLOEXEC), "w");
    char path[32];

    CHECK(file);
    write_certificate_and_key(file);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    CHECK_EQ(weft_tls_server_create(&server, .certificate_file = path, .protocols = "h2"), 0);
    CHECK_EQ(weft_tls_client_create(&client, .trust_file = path, .protocols = "h2"), 0);
    CHECK_EQ(fclose(file), 0);
}

WEFT_ASYNC_DEFINE(int, tls_messages, ((struct script, script)),
                  (weft_stream streams[2]; WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    {
        weft_socket ends[2];

        REQUIRE(weft_socket_pair(&ends[0], &ends[1]));
        weft_stream_init(&self->streams[0], ends[0]);
        weft_stream_init(&self->streams[1], ends[1]);
    }
    WEFT_DEFER {
        close_streams(self->streams, 2);
    }
    OPEN_TEAM(self->team);
    ENLIST(self->team, weft_tls_accept(&self->streams[1], server));
    ENLIST(self->team, weft_tls_connect(&self->streams[0], client, HOST));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_TRY(exchange_messages(&self->streams[0], &self->streams[1], self->script));
    WEFT_RETURN(0);
}
#endif
