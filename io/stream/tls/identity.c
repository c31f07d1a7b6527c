/* The peer's certificate as plain data.
 *
 * The identity, its lists and its texts share one block. The same code runs twice: first without a
 * block, to measure, and then to fill it in. */
#include "io/stream/tls/connection.h"

#include <arpa/inet.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECONDS_IN_DAY = 24 * 60 * 60
};

/* What OpenSSL has to allocate for it. */
struct source {
    GENERAL_NAMES *alternatives;
    BIO *subject, *issuer;
    unsigned char *common_name, *der;
    int common_name_size, der_size;
};

struct block {
    char *bytes; /* NULL while measuring */
    size_t size;
    const char **slots; /* for the lists' entries */
    size_t slot_count;
};

static const void *add_bytes(struct block *block, const void *data, size_t size)
{
    char *place = block->bytes ? block->bytes + block->size : NULL;

    if (place && size > 0)
        memcpy(place, data, size);
    block->size += size + 1;
    return place;
}

static void add_slot(struct block *block, const char *text)
{
    if (block->slots)
        block->slots[block->slot_count] = text;
    block->slot_count++;
}

/* A name with a zero byte inside would pass for its first part, so it is left out. */
static bool is_text(const void *data, int size)
{
    return size > 0 && !memchr(data, '\0', (size_t)size);
}

static void add_alternative(struct block *block, const ASN1_STRING *value, int type)
{
    const void *data = ASN1_STRING_get0_data(value);
    int size = ASN1_STRING_length(value);
    char address[INET6_ADDRSTRLEN];

    if (type == GEN_IPADD) {
        if (size != sizeof(struct in_addr) && size != sizeof(struct in6_addr))
            return;
        inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, data, address,
                  sizeof address);
        add_slot(block, add_bytes(block, address, strlen(address)));
    } else if (is_text(data, size)) {
        add_slot(block, add_bytes(block, data, (size_t)size));
    }
}

static const char *const *add_list(struct block *block, const GENERAL_NAMES *names, int wanted)
{
    const char *const *list = block->slots ? block->slots + block->slot_count : NULL;

    for (int i = 0, type; i < sk_GENERAL_NAME_num(names); i++) {
        const void *value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names, i), &type);

        if (type == wanted)
            add_alternative(block, value, type);
    }
    add_slot(block, NULL);
    return list;
}

static const char *add_printed(struct block *block, BIO *printed)
{
    char *text;
    long size = BIO_get_mem_data(printed, &text);

    return add_bytes(block, text, (size_t)size);
}

static void lay_out(weft_tls_identity *identity, struct block *block, const struct source *source)
{
    identity->subject = add_printed(block, source->subject);
    identity->issuer = add_printed(block, source->issuer);
    if (is_text(source->common_name, source->common_name_size))
        identity->common_name =
            add_bytes(block, source->common_name, (size_t)source->common_name_size);
    identity->dns_names = add_list(block, source->alternatives, GEN_DNS);
    identity->addresses = add_list(block, source->alternatives, GEN_IPADD);
    identity->uris = add_list(block, source->alternatives, GEN_URI);
    identity->emails = add_list(block, source->alternatives, GEN_EMAIL);
    identity->der_size = (size_t)source->der_size;
    identity->der = add_bytes(block, source->der, identity->der_size);
}

static bool print_name(BIO **printed, const X509_NAME *name)
{
    return (*printed = BIO_new(BIO_s_mem())) &&
           X509_NAME_print_ex(*printed, name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB) >= 0;
}

/* Of several common names, the last is the most specific. */
static bool read_common_name(struct source *source, const X509_NAME *subject)
{
    int last = -1;

    for (int next; (next = X509_NAME_get_index_by_NID(subject, NID_commonName, last)) >= 0;)
        last = next;
    if (last >= 0)
        source->common_name_size = ASN1_STRING_to_UTF8(
            &source->common_name, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, last)));
    return source->common_name_size >= 0;
}

static bool read_source(struct source *source, const X509 *certificate)
{
    enum {
        ABSENT = -1
    };
    int presence;

    source->alternatives = X509_get_ext_d2i(certificate, NID_subject_alt_name, &presence, NULL);
    return (source->alternatives || presence == ABSENT) &&
           (source->der_size = i2d_X509(certificate, &source->der)) > 0 &&
           print_name(&source->subject, X509_get_subject_name(certificate)) &&
           print_name(&source->issuer, X509_get_issuer_name(certificate)) &&
           read_common_name(source, X509_get_subject_name(certificate));
}

static bool read_expiry(const X509 *certificate, int64_t *expiry)
{
    static const struct tm epoch = {.tm_year = 70, .tm_mday = 1};
    struct tm end;
    int days, seconds;

    if (!ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) ||
        !OPENSSL_gmtime_diff(&days, &seconds, &epoch, &end))
        return false;
    *expiry = (int64_t)days * SECONDS_IN_DAY + seconds;
    return true;
}

static weft_tls_identity *assemble(weft_tls_identity *fixed, const struct source *source)
{
    struct block block = {0};

    lay_out(fixed, &block, source);

    weft_tls_identity *identity =
        calloc(1, sizeof *identity + block.slot_count * sizeof *block.slots + block.size);
    if (!identity)
        return NULL;

    const char **slots = (const char **)(void *)(identity + 1);
    *identity = *fixed;
    lay_out(identity, &(struct block){.bytes = (char *)(slots + block.slot_count), .slots = slots},
            source);
    return identity;
}

/* With the lock held. */
static int describe_peer(struct weft__tls_connection *connection)
{
    const SSL *ssl = connection->ssl;
    const X509 *certificate = SSL_get0_peer_certificate(ssl);
    int verify_mode = SSL_get_verify_mode(ssl) | SSL_CTX_get_verify_mode(SSL_get_SSL_CTX(ssl));
    weft_tls_identity fixed = {.is_verified = verify_mode & SSL_VERIFY_PEER &&
                                              SSL_get_verify_result(ssl) == X509_V_OK};
    struct source source = {0};

    if (!certificate)
        return -ENOENT;
    if (!read_expiry(certificate, &fixed.expiry))
        return -EBADMSG;
    if (read_source(&source, certificate) &&
        EVP_Digest(source.der, (size_t)source.der_size, fixed.fingerprint, NULL, EVP_sha256(),
                   NULL))
        connection->peer = assemble(&fixed, &source);
    GENERAL_NAMES_free(source.alternatives);
    BIO_free(source.subject);
    BIO_free(source.issuer);
    OPENSSL_free(source.common_name);
    OPENSSL_free(source.der);
    return connection->peer ? 0 : -ENOMEM;
}

int weft_tls_peer(weft_stream *stream, const weft_tls_identity **identity)
{
    struct weft__tls_connection *connection = weft__tls_connection_on(stream);

    *identity = NULL;
    if (!connection || !connection->is_established)
        return -ENOTCONN;
    /* A failure after the handshake does not change who the peer was. */
    weft__tls_lock(connection);

    int status = connection->peer          ? 0
                 : connection->has_entered ? describe_peer(connection)
                                           : -ECANCELED;
    *identity = connection->peer;
    return weft__tls_unlock(connection, status);
}
