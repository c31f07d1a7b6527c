/* TLS as a stream's filter. OpenSSL sees only memory, under a lock that is never held across an
 * await. The reader never sends, so it cannot be stuck behind the writer: whatever it has to say
 * goes with the next write. */
#include "io/stream/stream.h"
#include "io/stream/tls_context.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

enum {
    RECORD = 16 * 1024,
    LONGEST_STEP = 3 * RECORD, /* with its overhead, it fits a 64 KiB buffer */
    MOST_UNSENT = 16 * RECORD, /* past this, the peer is provoking replies that it does not read */
};

struct session {
    struct weft__filter filter;
    char *protocol;         /* constant after the handshake */
    struct weft__lock lock; /* guards the rest */
    SSL *ssl;
    int error; /* for good, once it is set */
    const char *failure;
    bool has_input_ended;
};

static struct session *session_of(struct weft__filter *filter)
{
    return WEFT__CONTAINER(filter, struct session, filter);
}

static int fail(struct session *session, int error, const char *failure)
{
    if (!session->error) {
        session->error = error;
        session->failure = failure;
    }
    ERR_clear_error();
    return session->error;
}

/* Turns the result of a call into OpenSSL into a count, 0 at the end, -EAGAIN or an error. */
static int judge(struct session *session, int result)
{
    int kind = SSL_get_error(session->ssl, result);
    unsigned long code = ERR_peek_error();

    if (kind == SSL_ERROR_NONE)
        return result;
    if (kind == SSL_ERROR_ZERO_RETURN)
        return 0;
    if (kind == SSL_ERROR_WANT_READ && session->has_input_ended)
        return fail(session, -ECONNRESET, "the peer left without closing TLS");
    if (kind == SSL_ERROR_WANT_READ)
        return -EAGAIN;
    if (ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
        return fail(session, -EKEYREJECTED,
                    X509_verify_cert_error_string(SSL_get_verify_result(session->ssl)));
    return fail(session, -EPROTO, ERR_reason_error_string(code) ?: "TLS failed");
}

/* Gives the session's error. */
static int lock(struct session *session)
{
    weft__lock(&session->lock);
    ERR_clear_error();
    return session->error;
}

static int unlock(struct session *session, int result)
{
    weft__unlock(&session->lock);
    return result;
}

static int absorb(struct weft__filter *filter, struct weft__byte_queue *received)
{
    struct session *session = session_of(filter);
    size_t length = weft__bytes_length(received), taken;

    lock(session);
    if (length == 0)
        session->has_input_ended = true;
    else if (BIO_write_ex(SSL_get_rbio(session->ssl), weft__bytes_front(received), length, &taken))
        received->start += taken;
    else
        return unlock(session, -ENOMEM);
    weft__bytes_trim(received);
    return unlock(session, 0);
}

static ssize_t decode(struct weft__filter *filter, struct weft__byte_queue *input)
{
    struct session *session = session_of(filter);

    if (weft__bytes_reserve(input, RECORD, filter->io) < 0)
        return -ENOMEM;

    int result =
        lock(session) ?: judge(session, SSL_read(session->ssl, weft__bytes_back(input), RECORD));
    if (BIO_ctrl_pending(SSL_get_wbio(session->ssl)) > MOST_UNSENT)
        result = fail(session, -EPROTO, "the peer keeps asking to renegotiate");
    input->end += result > 0 ? (size_t)result : 0;
    return unlock(session, result);
}

static ssize_t encode(struct weft__filter *filter, const void *data, size_t size)
{
    struct session *session = session_of(filter);
    SSL *ssl = session->ssl;
    int result = lock(session);

    if (result == 0 && SSL_in_init(ssl) && (result = judge(session, SSL_do_handshake(ssl))) > 0)
        result = 0;
    if (result < 0)
        return unlock(session, result);
    if (!data)
        return unlock(session, SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN || SSL_shutdown(ssl) >= 0
                                   ? 0
                                   : judge(session, -1));
    if (SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN)
        return unlock(session, -EPIPE);
    result = SSL_write(ssl, data, size < LONGEST_STEP ? (int)size : LONGEST_STEP);
    return unlock(session, judge(session, result) ?: -EPIPE);
}

static int emit(struct weft__filter *filter)
{
    struct session *session = session_of(filter);
    struct weft__byte_queue *outgoing = &filter->outgoing;

    lock(session);

    BIO *encoded = SSL_get_wbio(session->ssl);
    size_t size = BIO_ctrl_pending(encoded);
    int status = weft__bytes_reserve(outgoing, size, filter->io);
    if (status == 0 && size > 0 && BIO_read_ex(encoded, weft__bytes_back(outgoing), size, &size))
        outgoing->end += size;
    return unlock(session, status);
}

static void destroy(struct weft__filter *filter)
{
    SSL_free(session_of(filter)->ssl);
    free(session_of(filter)->protocol);
    free(session_of(filter));
}

static const struct weft__filter_methods methods = {absorb, decode, encode, emit, destroy};

static bool expect_host(SSL *ssl, const char *host)
{
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) == 1 ||
           (SSL_set1_host(ssl, host) == 1 && SSL_set_tlsext_host_name(ssl, host) == 1);
}

static int attach(struct weft__stream *stream, const weft_tls_context *context, const char *host)
{
    struct session *session = calloc(1, sizeof *session);
    SSL *ssl = SSL_new(context->native);

    if (ssl) {
        SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
        (host ? SSL_set_connect_state : SSL_set_accept_state)(ssl);
    }
    if (!session || !ssl || !SSL_get_rbio(ssl) || !SSL_get_wbio(ssl) ||
        (host && !expect_host(ssl, host))) {
        SSL_free(ssl);
        free(session);
        return -ENOMEM;
    }
    /* What came early must not pass for what came encrypted. */
    *session =
        (struct session){.filter = {&methods, stream->io, .incoming = stream->input}, .ssl = ssl};
    stream->input = (struct weft__byte_queue){0};
    stream->filter = &session->filter;
    return 0;
}

static int shake_once(struct session *session)
{
    const unsigned char *protocol;
    unsigned length;
    int result = lock(session) ?: judge(session, SSL_do_handshake(session->ssl));

    if (result <= 0)
        return unlock(session, result ?: fail(session, -ECONNRESET, "the peer closed TLS early"));
    SSL_get0_alpn_selected(session->ssl, &protocol, &length);
    if (length > 0 && !(session->protocol = strndup((const char *)protocol, length)))
        return unlock(session, -ENOMEM);
    return unlock(session, 0);
}

WEFT_ASYNC(int, shake_hands,
           ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)),
           (int result, status;))
{
    struct weft__stream *stream = weft__stream_of(self->stream);

    WEFT_BEGIN;
    WEFT__CLAIM(stream, WEFT__READER)
    WEFT__CLAIM(stream, WEFT__WRITER)
    if (!self->context || self->context->is_server != !self->host || stream->filter)
        WEFT_RETURN(-EINVAL);
    WEFT_DEFER {
        /* Nothing may go on in the clear. */
        if (self->weft__result < 0)
            stream->flaw = -EPROTO;
    }
    WEFT__CHECKPOINT();
    WEFT_TRY(weft__stream_drain(stream));
    if ((self->status = attach(stream, self->context, self->host)) < 0)
        WEFT_RETURN(self->status);
    for (;;) {
        self->result = shake_once(session_of(stream->filter));
        /* After a failure, this is the alert that tells the peer why. */
        WEFT_AWAIT(self->status, weft__stream_drain(stream));
        if (self->result != -EAGAIN)
            WEFT_RETURN(self->result ?: self->status);
        if (self->status < 0)
            WEFT_RETURN(self->status);
        WEFT_TRY(weft__stream_feed_filter(stream, weft__filter_feedings(stream->filter)));
    }
}

WEFT_ASYNC_DEFINE(int, weft_tls_connect,
                  ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)),
                  ())
{
    WEFT_BEGIN;
    /* To OpenSSL, an empty name matches any, and a leading dot any subdomain. */
    if (!self->host || !*self->host || *self->host == '.' ||
        strlen(self->host) > TLSEXT_MAXLEN_host_name)
        WEFT_RETURN(-EINVAL);
    WEFT_TRY(shake_hands(self->stream, self->context, self->host));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, weft_tls_accept, ((weft_stream *, stream), (weft_tls_context *, context)),
                  ())
{
    WEFT_BEGIN;
    WEFT_TRY(shake_hands(self->stream, self->context, NULL));
    WEFT_RETURN(0);
}

static struct session *find_session(weft_stream *stream)
{
    struct weft__filter *filter = weft__stream_of(stream)->filter;

    return filter ? session_of(filter) : NULL;
}

const char *weft_tls_failure(weft_stream *stream)
{
    struct session *session = find_session(stream);

    if (!session)
        return NULL;
    weft__lock(&session->lock);

    const char *failure = session->failure;
    weft__unlock(&session->lock);
    return failure;
}

const char *weft_tls_protocol(weft_stream *stream)
{
    return find_session(stream) ? find_session(stream)->protocol : NULL;
}

struct ssl_st *weft_tls_native(weft_stream *stream)
{
    return find_session(stream) ? find_session(stream)->ssl : NULL;
}
