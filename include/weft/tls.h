/** @file
 * TLS 1.2 and 1.3 on a stream. In a build without OpenSSL, each call that can fail gives
 * `-ENOTSUP`.
 *
 * After a handshake, every call of stream.h is encrypted. A certificate that this side refuses
 * gives `-EKEYREJECTED`; an end without TLS's closing alert, which may be a truncation,
 * `-ECONNRESET`; and any other failure of TLS, `-EPROTO`. weft_tls_failure() says why. Once `exit`
 * is about to tear OpenSSL down, calls give `-ECANCELED`.
 */
#pragma once

#include <weft/stream.h>

WEFT__BEGIN_DECLS

/** Certificates and settings, for any number of streams on any threads. */
typedef struct weft_tls_context weft_tls_context;

/** Settings of a context. Files and texts are in PEM form, and are read only while the context is
 * created. */
typedef struct weft_tls_options {
    /** This side's certificate, followed by its chain. A server needs one. */
    const char *certificate_file;
    /** Its private key, not encrypted. Default: with the certificate. */
    const char *key_file;
    /** The authorities to trust. A client's default is the system's. A server that is given some
     * demands a certificate from each client. */
    const char *trust_file;
    /** Application protocols (ALPN), best first, such as `"h2,http/1.1"`. Default: none. */
    const char *protocols;
    /** Let a client accept any certificate for any name, and so any impostor. */
    bool insecure;
    /** The text itself, in place of `certificate_file`. */
    const char *certificate;
    /** The text itself, in place of `key_file`. */
    const char *key;
    /** The text itself, in place of `trust_file`. */
    const char *trust;
    /** Let a client resume the sessions of its earlier connections to the same host. A server
     * always offers that. */
    bool resume_sessions;
    /** Let a client match only a certificate's alternative names, as RFC 9525 asks. Default: the
     * common name stands in for a certificate that has no DNS name, as RFC 6125 allows. */
    bool ignore_common_name;
    /** Private, and zero. It leaves no padding, so that the struct can go on growing. */
    uint8_t weft__unused[6];
} weft_tls_options;

/** Creates a context for weft_tls_connect(), with optional designated initialisers of
 * ::weft_tls_options. It reads files, so it blocks. Returns 0, `-ENOMEM`, `-EINVAL`, or a file's
 * error such as `-ENOENT`; weft_tls_create_error() says more. Any thread. */
#define weft_tls_client_create(context, ...) WEFT__TLS_CREATE(context, false, __VA_ARGS__)

/** Like weft_tls_client_create(), for weft_tls_accept(). */
#define weft_tls_server_create(context, ...) WEFT__TLS_CREATE(context, true, __VA_ARGS__)

/** Says why this thread's last attempt to create or change a context failed. */
WEFT__API const char *weft_tls_create_error(void);

/** Lets go of a context. Streams whose handshakes have begun keep it alive. NULL is ignored. Any
 * thread. */
WEFT__API void weft_tls_context_release(weft_tls_context *context);

/** From now on, lets the handshakes of `context` for the host `name` use the certificate,
 * authorities and protocols that `other` was created with. Streams that have theirs already keep
 * them. `other` may be released at once, and its own names are not consulted.
 *
 * A handshake takes the exact name; or else a wildcard such as `"*.example.com"`, which stands for
 * one label; or else the NULL name; or else what `context` was created with. So the NULL name
 * replaces the default certificate. A NULL `other` removes a name.
 *
 * Returns 0; `-ENOMEM`; `-ENOENT` if there is nothing to remove; or `-EINVAL` for a malformed name,
 * for contexts of different sides, or if `context` checks its peers' certificates and `other` does
 * not. After an error nothing has changed. It never blocks. Any thread. */
WEFT__API int weft_tls_context_set(weft_tls_context *context, const char *name,
                                   weft_tls_context *other);

/** Gives OpenSSL's `SSL_CTX`, for settings that the options lack. Change it only before use. */
WEFT__API struct ssl_ctx_st *weft_tls_context_native(weft_tls_context *context);

/** Awaitable: does a client's handshake, checks that the certificate is for `host`, a name or a
 * numeric address, and gives 0. A name must be ASCII; its case and a final dot do not matter, nor
 * do an address's brackets and zone. It counts as the stream's reader and writer. Queued output
 * goes first, in the clear, and buffered input is taken as TLS.
 *
 * Gives `-EINVAL` without a valid host, for a server's context, or if the stream has TLS already.
 * After any other error or a cancellation, the stream is good only for weft_tls_failure() and
 * closing. */
WEFT__AWAITABLE(int, weft_tls_connect,
                ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)));

/** Awaitable: like weft_tls_connect(), for a server. */
WEFT__AWAITABLE(int, weft_tls_accept, ((weft_stream *, stream), (weft_tls_context *, context)));

/** Gives static text that says why TLS failed on this stream, or NULL if it has not. Any thread. */
WEFT__API const char *weft_tls_failure(weft_stream *stream);

/** Gives the application protocol that the handshake agreed on, or NULL. It lasts until the stream
 * is closed. */
WEFT__API const char *weft_tls_protocol(weft_stream *stream);

/** After the handshake, gives the host that the client asked for, in lower case and without a final
 * dot, or NULL if there is none. It lasts until the stream is closed. Any thread. */
WEFT__API const char *weft_tls_server_name(weft_stream *stream);

/** After the handshake, says whether that resumed an earlier session. Any thread. */
WEFT__API bool weft_tls_is_resumed(weft_stream *stream);

/** What a certificate says of its holder. Only the library makes these, so later versions may add
 * fields. Each list ends with NULL. A name that has a zero byte inside it is left out. */
typedef struct weft_tls_identity {
    const char *subject;           /**< As RFC 4514 writes it, such as `CN=alice,O=Example`. */
    const char *issuer;            /**< In the same form. */
    const char *common_name;       /**< The subject's, in UTF-8, or NULL. */
    const char *const *dns_names;  /**< Its alternative names that are host names. */
    const char *const *addresses;  /**< Those that are IP addresses, as text. */
    const char *const *uris;       /**< Those that are URIs, such as a SPIFFE id. */
    const char *const *emails;     /**< Those that are mail addresses. */
    const unsigned char *der;      /**< The whole certificate. */
    size_t der_size;               /**< Its size. */
    int64_t expiry;                /**< The end of its validity, in seconds since 1970. */
    unsigned char fingerprint[32]; /**< The SHA-256 digest of `der`. */
    bool is_verified;              /**< False if anyone could have made it, as with `insecure`. */
} weft_tls_identity;

/** After the handshake, describes the peer's certificate. `*identity` lasts until the stream is
 * closed, and is NULL after an error. Returns 0; `-ENOENT` if the peer has shown none; `-ENOTCONN`
 * without a complete handshake; `-EBADMSG` if an unverified one is malformed; or `-ENOMEM`. Any
 * thread. */
WEFT__API int weft_tls_peer(weft_stream *stream, const weft_tls_identity **identity);

/** Gives OpenSSL's `SSL`, or NULL, for a look at the cipher or the peer's chain. Use it only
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
