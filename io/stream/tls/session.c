/* The filter's methods, and what OpenSSL's results mean. */
#include "io/stream/tls/session.h"

#include "io/stream/tls/exit_guard.h"

#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORD = 16 * 1024,
    LONGEST_STEP = 3 * RECORD, /* with its overhead, it fits a 64 KiB buffer */
    LIKELY_OVERHEAD = 512,
    MOST_UNSENT = 16 * RECORD, /* past this, the peer is provoking replies that it does not read */
};

static int session_slot = -1;

static struct weft__tls_session *session_of(struct weft__filter *filter)
{
    return WEFT__CONTAINER(filter, struct weft__tls_session, filter);
}

int weft__tls_fail(struct weft__tls_session *session, int error, const char *failure)
{
    if (!session->error) {
        session->error = error;
        session->failure = failure;
    }
    if (session->has_entered)
        ERR_clear_error();
    return session->error;
}

/* The queue starts with the innermost cause, such as a bad signature. TLS's verdict comes later. */
static int explain(struct weft__tls_session *session)
{
    const char *failure = ERR_reason_error_string(ERR_peek_error());

    if (session->encoded.has_lacked_memory)
        return weft__tls_fail(session, -ENOMEM, "out of memory");
    for (unsigned long code; (code = ERR_get_error());) {
        if (ERR_GET_LIB(code) == ERR_LIB_SSL &&
            ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
            return weft__tls_fail(
                session, -EKEYREJECTED,
                X509_verify_cert_error_string(SSL_get_verify_result(session->ssl)));
    }
    return weft__tls_fail(session, -EPROTO, failure ?: "TLS failed");
}

int weft__tls_translate_result(struct weft__tls_session *session, int result)
{
    switch (SSL_get_error(session->ssl, result)) {
    case SSL_ERROR_NONE:
        return result;
    case SSL_ERROR_ZERO_RETURN:
        return 0;
    case SSL_ERROR_WANT_READ:
        return session->has_input_ended
                   ? weft__tls_fail(session, -ECONNRESET, "the peer left without closing TLS")
                   : -EAGAIN;
    default:
        return explain(session);
    }
}

int weft__tls_lock(struct weft__tls_session *session)
{
    weft__lock(&session->lock);
    if (!(session->has_entered = weft__tls_enter()))
        return weft__tls_fail(session, -ECANCELED, WEFT__TLS_EXITING);
    /* Looking costs a fraction of clearing. */
    if (ERR_peek_error() != 0)
        ERR_clear_error();
    return session->error;
}

int weft__tls_unlock(struct weft__tls_session *session, int result)
{
    if (session->has_entered)
        weft__tls_leave();
    weft__unlock(&session->lock);
    return result;
}

static int feed_input(struct weft__filter *filter, struct weft__byte_queue *received)
{
    struct weft__tls_session *session = session_of(filter);

    weft__lock(&session->lock);
    session->is_drained = false;
    session->has_input_ended |= weft__bytes_length(received) == 0;

    int status = weft__bytes_move(&session->received.queue, received, filter->io);
    weft__unlock(&session->lock);
    return status;
}

static int limit_unsent(struct weft__tls_session *session)
{
    if (weft__bytes_length(&session->encoded.queue) <= MOST_UNSENT)
        return 0;
    return weft__tls_fail(session, -EPROTO, "the peer keeps asking to renegotiate");
}

/* A ticket or a key update makes OpenSSL take a write buffer, which it would keep until the next
 * write. Before version 3.0.14, it frees a read buffer even in the middle of a record, unless the
 * caller rules that out. "RH" means that it is waiting for a header. */
static void free_idle_buffers(SSL *ssl)
{
    if (!SSL_in_init(ssl) && !SSL_has_pending(ssl) && strcmp(SSL_rstate_string(ssl), "RH") == 0)
        SSL_free_buffers(ssl);
}

/* Says whether another SSL_read could only ask for more input. */
static bool has_used_all_input(const struct weft__tls_session *session)
{
    return !session->has_input_ended && weft__bytes_length(&session->received.queue) == 0 &&
           !SSL_has_pending(session->ssl) && !SSL_in_init(session->ssl) &&
           !(SSL_get_shutdown(session->ssl) & SSL_RECEIVED_SHUTDOWN);
}

static ssize_t decode(struct weft__filter *filter, struct weft__byte_queue *input)
{
    struct weft__tls_session *session = session_of(filter);

    /* Otherwise each wait for input would begin with a read that takes two buffers in vain. */
    weft__lock(&session->lock);

    bool must_wait = session->is_drained && !session->error;
    weft__unlock(&session->lock);
    if (must_wait)
        return -EAGAIN;
    if (weft__bytes_reserve(input, RECORD, filter->io) < 0)
        return -ENOMEM;

    int result = weft__tls_lock(session)
                     ?: weft__tls_translate_result(
                            session, SSL_read(session->ssl, weft__bytes_back(input), RECORD));
    session->is_drained = result > 0 && has_used_all_input(session);
    if (result == -EAGAIN || session->is_drained)
        free_idle_buffers(session->ssl);
    result = limit_unsent(session) ?: result;
    session->has_decoded |= result > 0;
    input->end += result > 0 ? (size_t)result : 0;
    return weft__tls_unlock(session, result);
}

static int encode_locked(struct weft__tls_session *session, const void *data, int size)
{
    SSL *ssl = session->ssl;
    int status = SSL_in_init(ssl) ? weft__tls_translate_result(session, SSL_do_handshake(ssl)) : 0;

    if (status < 0)
        return status;
    if (SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN)
        return data ? -EPIPE : 0;
    /* A lack of memory inside OpenSSL would end the session, and one here loses nothing. */
    if (weft__bytes_reserve(&session->encoded.queue, (size_t)size + LIKELY_OVERHEAD,
                            session->filter.io) < 0)
        return -ENOMEM;
    if (!data)
        return SSL_shutdown(ssl) >= 0 ? 0 : weft__tls_translate_result(session, -1);
    return weft__tls_translate_result(session, SSL_write(ssl, data, size)) ?: -EPIPE;
}

static ssize_t encode(struct weft__filter *filter, const void *data, size_t size)
{
    struct weft__tls_session *session = session_of(filter);
    int step = size < LONGEST_STEP ? (int)size : LONGEST_STEP;

    return weft__tls_unlock(session, weft__tls_lock(session) ?: encode_locked(session, data, step));
}

static int take_output(struct weft__filter *filter)
{
    struct weft__tls_session *session = session_of(filter);

    weft__lock(&session->lock);

    int status = weft__bytes_move(&filter->outgoing, &session->encoded.queue, filter->io);
    weft__unlock(&session->lock);
    return status;
}

/* A TLS 1.3 server sends its tickets, if it has any, after the client's last handshake message and
 * before its own data. Each gives the connection a new SSL_SESSION, so the ticket of one that was
 * resumed does not count. */
static bool awaits_tickets(const struct weft__tls_session *session)
{
    const SSL *ssl = session->ssl;
    const SSL_SESSION *current = SSL_get_session(ssl);

    return !SSL_is_server(ssl) && SSL_version(ssl) >= TLS1_3_VERSION && !session->has_decoded &&
           (current == session->offered || !SSL_SESSION_has_ticket(current));
}

static int peek(struct weft__filter *filter)
{
    struct weft__tls_session *session = session_of(filter);
    int result = weft__tls_lock(session);
    char byte;

    /* Whether the input ended properly is for the reader to find out. */
    if (result == 0 && !session->has_input_ended)
        result = weft__tls_translate_result(session, SSL_peek(session->ssl, &byte, 1));
    if (result != -EAGAIN)
        return weft__tls_unlock(session, result < 0 ? result : WEFT__PEER_HAS_SENT);
    result = awaits_tickets(session) ? WEFT__PEER_OWES_TICKETS : WEFT__PEER_IS_QUIET;
    return weft__tls_unlock(session, limit_unsent(session) ?: result);
}

static void destroy(struct weft__filter *filter)
{
    struct weft__tls_session *session = session_of(filter);

    if (weft__tls_enter()) {
        SSL_free(session->ssl);
        SSL_SESSION_free(session->offered);
        weft__tls_context_drop(session->context);
        weft__tls_leave();
    }
    weft__bytes_clear(&session->received.queue);
    weft__bytes_clear(&session->encoded.queue);
    free(session->name);
    free(session->protocol);
    free(session->peer);
    free(session);
}

int weft__tls_prepare_sessions(void)
{
    if (session_slot < 0)
        session_slot = SSL_get_ex_new_index(0, NULL, NULL, NULL, NULL);
    return session_slot < 0 ? -ENOMEM : weft__tls_prepare_bio();
}

/* The lengths of signatures and tickets depend on OpenSSL's random numbers. Padding hides that from
 * a simulation, which must replay exactly, and leaves the keys as secret as ever. */
static size_t pad_handshake(SSL *ssl, int type, size_t length, void *argument)
{
    enum {
        BLOCK = 4096
    };

    (void)ssl;
    (void)argument;
    return type == SSL3_RT_HANDSHAKE ? (BLOCK - length % BLOCK) % BLOCK : 0;
}

int weft__tls_attach(struct weft__stream *stream, weft_tls_context *context, SSL_CTX *native)
{
    static const struct weft__filter_methods methods = {feed_input,  decode, encode,
                                                        take_output, peek,   destroy};
    struct weft__tls_session *session = malloc(sizeof *session);
    SSL *ssl = session ? SSL_new(native) : NULL;

    if (ssl) {
        /* What came early must not pass for what came encrypted. */
        *session =
            (struct weft__tls_session){.filter = {&methods, stream->io, .incoming = stream->input},
                                       .context = context,
                                       .ssl = ssl,
                                       .received.io = stream->io,
                                       .encoded.io = stream->io};
        SSL_set_bio(ssl, weft__tls_bio_new(&session->received),
                    weft__tls_bio_new(&session->encoded));
    }
    if (!ssl || !SSL_get_rbio(ssl) || !SSL_get_wbio(ssl) ||
        !SSL_set_ex_data(ssl, session_slot, session)) {
        SSL_free(ssl);
        free(session);
        return -ENOMEM;
    }
    if (weft__is_simulated())
        SSL_set_record_padding_callback(ssl, pad_handshake);
    weft__tls_context_retain(context);
    stream->input = (struct weft__byte_queue){0};
    stream->filter = &session->filter;
    return 0;
}

struct weft__tls_session *weft__tls_session_on(weft_stream *stream)
{
    struct weft__filter *filter = weft__stream_of(stream)->filter;

    return filter ? session_of(filter) : NULL;
}

struct weft__tls_session *weft__tls_session_of(const SSL *ssl)
{
    return SSL_get_ex_data(ssl, session_slot);
}

const char *weft_tls_failure(weft_stream *stream)
{
    struct weft__tls_session *session = weft__tls_session_on(stream);

    if (!session)
        return NULL;
    weft__lock(&session->lock);

    const char *failure = session->failure;
    weft__unlock(&session->lock);
    return failure;
}

const char *weft_tls_protocol(weft_stream *stream)
{
    const struct weft__tls_session *session = weft__tls_session_on(stream);

    return session ? session->protocol : NULL;
}

const char *weft_tls_server_name(weft_stream *stream)
{
    const struct weft__tls_session *session = weft__tls_session_on(stream);

    return session && session->name && *session->name ? session->name : NULL;
}

bool weft_tls_is_resumed(weft_stream *stream)
{
    const struct weft__tls_session *session = weft__tls_session_on(stream);

    return session && session->is_resumed;
}

struct ssl_st *weft_tls_native(weft_stream *stream)
{
    const struct weft__tls_session *session = weft__tls_session_on(stream);

    return session ? session->ssl : NULL;
}
