/* The filter's methods, and what OpenSSL's results mean. */
#include "io/stream/tls/connection.h"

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

static int connection_slot = -1;

static struct weft__tls_connection *connection_of(struct weft__filter *filter)
{
    return WEFT__CONTAINER(filter, struct weft__tls_connection, filter);
}

int weft__tls_fail(struct weft__tls_connection *connection, int error, const char *failure)
{
    if (!connection->error) {
        connection->error = error;
        connection->failure = failure;
    }
    if (connection->has_entered)
        ERR_clear_error();
    return connection->error;
}

/* Turns OpenSSL's error queue into the connection's error. The queue starts with the innermost
 * cause, such as a bad signature, and an entry for a failed verification comes later. */
static int explain(struct weft__tls_connection *connection)
{
    const char *failure = ERR_reason_error_string(ERR_peek_error());

    if (connection->encoded.has_lacked_memory)
        return weft__tls_fail(connection, -ENOMEM, "out of memory");
    for (unsigned long code; (code = ERR_get_error());) {
        if (ERR_GET_LIB(code) == ERR_LIB_SSL &&
            ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
            return weft__tls_fail(
                connection, -EKEYREJECTED,
                X509_verify_cert_error_string(SSL_get_verify_result(connection->ssl)));
    }
    return weft__tls_fail(connection, -EPROTO, failure ?: "TLS failed");
}

int weft__tls_translate_result(struct weft__tls_connection *connection, int result)
{
    switch (SSL_get_error(connection->ssl, result)) {
    case SSL_ERROR_NONE:
        return result;
    case SSL_ERROR_ZERO_RETURN:
        return 0;
    case SSL_ERROR_WANT_READ:
        return connection->has_input_ended
                   ? weft__tls_fail(connection, -ECONNRESET, "the peer left without closing TLS")
                   : -EAGAIN;
    default:
        return explain(connection);
    }
}

int weft__tls_lock(struct weft__tls_connection *connection)
{
    weft__lock(&connection->lock);
    if (!(connection->has_entered = weft__tls_enter()))
        return weft__tls_fail(connection, -ECANCELED, WEFT__TLS_EXITING);
    /* SSL_get_error needs an empty error queue, and checking is much cheaper than clearing. */
    if (ERR_peek_error() != 0)
        ERR_clear_error();
    return connection->error;
}

int weft__tls_unlock(struct weft__tls_connection *connection, int result)
{
    if (connection->has_entered)
        weft__tls_leave();
    weft__unlock(&connection->lock);
    return result;
}

static int feed_input(struct weft__filter *filter, struct weft__byte_queue *received)
{
    struct weft__tls_connection *connection = connection_of(filter);

    weft__lock(&connection->lock);
    connection->is_drained = false;
    connection->has_input_ended |= weft__bytes_length(received) == 0;

    int status = weft__bytes_move(&connection->received.queue, received, filter->io);
    weft__unlock(&connection->lock);
    return status;
}

static int limit_unsent(struct weft__tls_connection *connection)
{
    if (weft__bytes_length(&connection->encoded.queue) <= MOST_UNSENT)
        return 0;
    return weft__tls_fail(connection, -EPROTO, "the peer keeps asking to renegotiate");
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
static bool has_used_all_input(const struct weft__tls_connection *connection)
{
    return !connection->has_input_ended && weft__bytes_length(&connection->received.queue) == 0 &&
           !SSL_has_pending(connection->ssl) && !SSL_in_init(connection->ssl) &&
           !(SSL_get_shutdown(connection->ssl) & SSL_RECEIVED_SHUTDOWN);
}

static ssize_t decode(struct weft__filter *filter, struct weft__byte_queue *input)
{
    struct weft__tls_connection *connection = connection_of(filter);

    /* If OpenSSL has no input left, this asks for more at once. An SSL_read would only allocate two
     * buffers and then ask for the same. */
    weft__lock(&connection->lock);

    bool must_wait = connection->is_drained && !connection->error;
    weft__unlock(&connection->lock);
    if (must_wait)
        return -EAGAIN;
    if (weft__bytes_reserve(input, RECORD, filter->io) < 0)
        return -ENOMEM;

    int result = weft__tls_lock(connection)
                     ?: weft__tls_translate_result(
                            connection, SSL_read(connection->ssl, weft__bytes_back(input), RECORD));
    connection->is_drained = result > 0 && has_used_all_input(connection);
    if (result == -EAGAIN || connection->is_drained)
        free_idle_buffers(connection->ssl);
    result = limit_unsent(connection) ?: result;
    connection->has_decoded |= result > 0;
    input->end += result > 0 ? (size_t)result : 0;
    return weft__tls_unlock(connection, result);
}

static int encode_locked(struct weft__tls_connection *connection, const void *data, int size)
{
    SSL *ssl = connection->ssl;
    int status =
        SSL_in_init(ssl) ? weft__tls_translate_result(connection, SSL_do_handshake(ssl)) : 0;

    if (status < 0)
        return status;
    if (SSL_get_shutdown(ssl) & SSL_SENT_SHUTDOWN)
        return data ? -EPIPE : 0;
    /* This reserves the room first. A lack of memory inside OpenSSL would end the connection, but
     * after one here the caller can try again. */
    if (weft__bytes_reserve(&connection->encoded.queue, (size_t)size + LIKELY_OVERHEAD,
                            connection->filter.io) < 0)
        return -ENOMEM;
    if (!data)
        return SSL_shutdown(ssl) >= 0 ? 0 : weft__tls_translate_result(connection, -1);
    return weft__tls_translate_result(connection, SSL_write(ssl, data, size)) ?: -EPIPE;
}

static ssize_t encode(struct weft__filter *filter, const void *data, size_t size)
{
    struct weft__tls_connection *connection = connection_of(filter);
    int step = size < LONGEST_STEP ? (int)size : LONGEST_STEP;

    return weft__tls_unlock(connection,
                            weft__tls_lock(connection) ?: encode_locked(connection, data, step));
}

static int take_output(struct weft__filter *filter)
{
    struct weft__tls_connection *connection = connection_of(filter);

    weft__lock(&connection->lock);

    int status = weft__bytes_move(&filter->outgoing, &connection->encoded.queue, filter->io);
    weft__unlock(&connection->lock);
    return status;
}

/* A TLS 1.3 server sends its tickets, if it has any, after the client's last handshake message and
 * before its own data. Each gives the connection a new SSL_SESSION, so the ticket of one that was
 * resumed does not count. */
static bool awaits_tickets(const struct weft__tls_connection *connection)
{
    const SSL *ssl = connection->ssl;
    const SSL_SESSION *current = SSL_get_session(ssl);

    return !SSL_is_server(ssl) && SSL_version(ssl) >= TLS1_3_VERSION && !connection->has_decoded &&
           (current == connection->offered || !SSL_SESSION_has_ticket(current));
}

static int peek(struct weft__filter *filter)
{
    struct weft__tls_connection *connection = connection_of(filter);
    int result = weft__tls_lock(connection);
    char byte;

    /* Whether the input ended properly is for the reader to find out. */
    if (result == 0 && !connection->has_input_ended)
        result = weft__tls_translate_result(connection, SSL_peek(connection->ssl, &byte, 1));
    if (result != -EAGAIN)
        return weft__tls_unlock(connection, result < 0 ? result : WEFT__PEER_HAS_SENT);
    result = awaits_tickets(connection) ? WEFT__PEER_OWES_TICKETS : WEFT__PEER_IS_QUIET;
    return weft__tls_unlock(connection, limit_unsent(connection) ?: result);
}

static void destroy(struct weft__filter *filter)
{
    struct weft__tls_connection *connection = connection_of(filter);

    if (weft__tls_enter()) {
        SSL_free(connection->ssl);
        SSL_SESSION_free(connection->offered);
        weft__tls_context_drop(connection->context);
        weft__tls_leave();
    }
    weft__bytes_clear(&connection->received.queue);
    weft__bytes_clear(&connection->encoded.queue);
    free(connection->name);
    free(connection->protocol);
    free(connection->peer);
    free(connection);
}

int weft__tls_prepare_connections(void)
{
    if (connection_slot < 0)
        connection_slot = SSL_get_ex_new_index(0, NULL, NULL, NULL, NULL);
    return connection_slot < 0 ? -ENOMEM : weft__tls_prepare_bio();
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
    struct weft__tls_connection *connection = malloc(sizeof *connection);
    SSL *ssl = connection ? SSL_new(native) : NULL;

    if (ssl) {
        /* Bytes that the stream has already buffered become the filter's input. If they stayed in
         * `input`, the program would take plain text from the peer for decrypted data. */
        *connection = (struct weft__tls_connection){
            .filter = {&methods, stream->io, .incoming = stream->input},
            .context = context,
            .ssl = ssl,
            .received.io = stream->io,
            .encoded.io = stream->io};
        SSL_set_bio(ssl, weft__tls_bio_new(&connection->received),
                    weft__tls_bio_new(&connection->encoded));
    }
    if (!ssl || !SSL_get_rbio(ssl) || !SSL_get_wbio(ssl) ||
        !SSL_set_ex_data(ssl, connection_slot, connection)) {
        SSL_free(ssl);
        free(connection);
        return -ENOMEM;
    }
    if (weft__is_simulated())
        SSL_set_record_padding_callback(ssl, pad_handshake);
    weft__tls_context_retain(context);
    stream->input = (struct weft__byte_queue){0};
    stream->filter = &connection->filter;
    return 0;
}

struct weft__tls_connection *weft__tls_connection_on(weft_stream *stream)
{
    struct weft__filter *filter = weft__stream_of(stream)->filter;

    return filter ? connection_of(filter) : NULL;
}

struct weft__tls_connection *weft__tls_connection_of(const SSL *ssl)
{
    return SSL_get_ex_data(ssl, connection_slot);
}

const char *weft_tls_failure(weft_stream *stream)
{
    struct weft__tls_connection *connection = weft__tls_connection_on(stream);

    if (!connection)
        return NULL;
    weft__lock(&connection->lock);

    const char *failure = connection->failure;
    weft__unlock(&connection->lock);
    return failure;
}

const char *weft_tls_protocol(weft_stream *stream)
{
    const struct weft__tls_connection *connection = weft__tls_connection_on(stream);

    return connection ? connection->protocol : NULL;
}

const char *weft_tls_server_name(weft_stream *stream)
{
    const struct weft__tls_connection *connection = weft__tls_connection_on(stream);

    return connection && connection->name && *connection->name ? connection->name : NULL;
}

bool weft_tls_is_resumed(weft_stream *stream)
{
    const struct weft__tls_connection *connection = weft__tls_connection_on(stream);

    return connection && connection->is_resumed;
}

struct ssl_st *weft_tls_native(weft_stream *stream)
{
    const struct weft__tls_connection *connection = weft__tls_connection_on(stream);

    return connection ? connection->ssl : NULL;
}
