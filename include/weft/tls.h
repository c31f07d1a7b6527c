/** @file
 * TLS 1.2 and 1.3 on a stream. In a build without OpenSSL, each call that can fail gives
 * `-ENOTSUP`.
 *
 * After a handshake, every call of stream.h is encrypted. A certificate that this side refuses
 * gives `-EKEYREJECTED`; an end without TLS's closing alert, which may be a truncation,
 * `-ECONNRESET`; and any other failure of TLS, `-EPROTO`. weft_tls_failure() says why.
 */
#pragma once

#include <weft/stream.h>

WEFT__BEGIN_DECLS

/** Certificates and settings, for any number of streams on any threads. */
typedef struct weft_tls_context weft_tls_context;

/** Settings of a context. Files are in PEM form. */
typedef struct weft_tls_options {
    /** This side's certificate, followed by its chain. A server needs one. */
    const char *certificate_file;
    /** Its private key, not encrypted. Default: in `certificate_file`. */
    const char *key_file;
    /** The authorities to trust. A client's default is the system's. A server that is given some
     * demands a certificate from each client. */
    const char *trust_file;
    /** Application protocols (ALPN), best first, such as `"h2,http/1.1"`. Default: none. */
    const char *protocols;
    /** Let a client accept any certificate for any name, and so any impostor. */
    bool insecure;
} weft_tls_options;

/** Creates a context for weft_tls_connect(), with optional designated initialisers of
 * ::weft_tls_options. It reads files, so it blocks. Returns 0, `-ENOMEM`, `-EINVAL`, or a file's
 * error such as `-ENOENT`; weft_tls_create_error() says more. Any thread. */
#define weft_tls_client_create(context, ...) WEFT__TLS_CREATE(context, false, __VA_ARGS__)

/** Like weft_tls_client_create(), for weft_tls_accept(). */
#define weft_tls_server_create(context, ...) WEFT__TLS_CREATE(context, true, __VA_ARGS__)

/** Says why this thread's last attempt to create a context failed. */
WEFT__API const char *weft_tls_create_error(void);

/** Lets go of a context. Streams whose handshakes have begun keep it alive. NULL is ignored. Any
 * thread. */
WEFT__API void weft_tls_context_release(weft_tls_context *context);

/** Gives OpenSSL's `SSL_CTX`, for settings that the options lack. Change it only before use. */
WEFT__API struct ssl_ctx_st *weft_tls_context_native(weft_tls_context *context);

/** Awaitable: does a client's handshake, checks that the certificate is for `host`, a name or a
 * numeric address, and gives 0. It counts as the stream's reader and writer. Queued output goes
 * first, in the clear, and buffered input is taken as TLS.
 *
 * Gives `-EINVAL` without a host, for a server's context, or if the stream has TLS already. After
 * any other error or a cancellation, the stream is good only for weft_tls_failure() and closing. */
WEFT__AWAITABLE(int, weft_tls_connect,
                ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)));

/** Awaitable: like weft_tls_connect(), for a server. */
WEFT__AWAITABLE(int, weft_tls_accept, ((weft_stream *, stream), (weft_tls_context *, context)));

/** Gives static text that says why TLS failed on this stream, or NULL if it has not. Any thread. */
WEFT__API const char *weft_tls_failure(weft_stream *stream);

/** Gives the application protocol that the handshake agreed on, or NULL. It lasts until the stream
 * is closed. */
WEFT__API const char *weft_tls_protocol(weft_stream *stream);

/** Gives OpenSSL's `SSL`, or NULL, for a look at the peer's certificate or the cipher. Use it only
 * while no operation is under way. */
WEFT__API struct ssl_st *weft_tls_native(weft_stream *stream);

/** @cond */
WEFT__API int weft__tls_create(weft_tls_context **context, bool is_server,
                               const weft_tls_options *options, size_t options_size);

#define WEFT__TLS_CREATE(context, is_server, ...)                                      \
    ({                                                                                 \
        WEFT__OPTIONS(weft_tls_options, weft__options, __VA_ARGS__);                   \
        weft__tls_create(context, is_server, WEFT__GIVEN(weft__options, __VA_ARGS__)); \
    })
/** @endcond */

WEFT__END_DECLS
