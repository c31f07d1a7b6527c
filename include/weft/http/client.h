/** @file
 * An HTTP client. The rules of exchange.h apply.
 *
 * A request has no time-out of its own: wrap its calls in weft_timeout(). Besides the errors of
 * weft_connect_host() and weft_tls_connect(), a request may give `-EBADMSG` for a malformed
 * response, `-EMSGSIZE` for a head past the limit, and `-ECONNRESET` if the server broke it off.
 */
#pragma once

#include <weft/http/exchange.h>
#include <weft/tls.h>

WEFT__BEGIN_DECLS

/** A pool of connections for each origin. All the tasks of one runtime may share it. */
typedef struct weft_http_client weft_http_client;

/** Optional settings of a client. */
typedef struct weft_http_client_options {
    /** For `https`. Give it #WEFT_HTTP_PROTOCOLS to use HTTP/2. It must last as long as the client
     * makes requests. Default: one that offers both versions and trusts the system's authorities.
     */
    weft_tls_context *tls;
    /** How long an unused connection is kept. Default: 60 s. */
    weft_time idle_timeout;
    /** The connections to one origin. Further requests wait their turn. Default: 64. */
    uint32_t connection_limit;
    /** The bytes of a response's head, and of its trailers. Default: 256 KiB. */
    uint32_t head_limit;
    /** The redirects that one request follows. Default: 10. */
    uint32_t redirect_limit;
    /** Give each redirect as the response, instead of following it. */
    bool no_redirects;
    /** Use HTTP/2 for `http` too, which the server must be known to speak. */
    bool cleartext_http2;
    /** Must be zero. */
    uint8_t reserved[42];
} weft_http_client_options;

/** Creates a client, with optional designated initialisers of ::weft_http_client_options. Without
 * `tls` it reads the system's authorities, so it blocks. Returns 0, `-EINVAL`, `-ENOMEM`, or an
 * error of weft_tls_client_create(). After a failure `*client` is NULL. Any thread. */
#define weft_http_client_create(client, ...)                                 \
    ({                                                                       \
        WEFT__OPTIONS(weft_http_client_options, weft__options, __VA_ARGS__); \
        weft__http_client_create(client, &weft__options);                    \
    })

/** Lets go of a client. Its open exchanges go on, and its connections close as they fall idle.
 * Those have tasks, so release it before you drain the runtime. NULL is ignored. Any thread. */
WEFT__API void weft_http_client_release(weft_http_client *client);

/** Prepares a request, and sends nothing yet. Close it with weft_http_close(). Returns 0;
 * `-ENOMEM`; or `-EINVAL` for a method that is not a token or is `CONNECT`, or a URL that is not
 * `http` or `https`, has a user name, or has a byte that should have been escaped. After a failure
 * `*exchange` is NULL. Any thread. */
WEFT__API int weft_http_request(weft_http_client *client, weft_http_exchange **exchange,
                                const char *method, const char *url);

/** Awaitable: sends the request with `size` bytes as its whole body, waits for the response's head,
 * and gives its status. Read the body from weft_http_body().
 *
 * It repeats a request that the server is known not to have processed. It also repeats one whose
 * reused connection closed before any response, if its method is idempotent or it has an
 * `Idempotency-Key`. It follows redirects, except from `https` to `http`, and gives `-ELOOP` past
 * the limit. Another origin gets only the headers that negotiate content, and so no credentials.
 *
 * A second call gives `-EALREADY`. After an error or a cancellation, the exchange is good only for
 * closing. */
WEFT__AWAITABLE(int, weft_http_send,
                ((weft_http_exchange *, exchange), (const void *, data), (size_t, size)));

/** Awaitable: weft_http_request() for `GET`, then weft_http_send(). After an error `*exchange` is
 * NULL. */
WEFT__AWAITABLE(int, weft_http_get,
                ((weft_http_client *, client), (weft_http_exchange **, exchange),
                 (const char *, url)));

/** Awaitable: in place of weft_http_send(), sends the head of a request whose body is streamed,
 * and gives 0. Write to weft_http_body() and shut that down; await weft_http_response() afterwards
 * or meanwhile. Such a request is neither repeated nor redirected. */
WEFT__AWAITABLE(int, weft_http_open, ((weft_http_exchange *, exchange)));

/** Awaitable: after weft_http_open() or weft_http_send(), waits for the response's head, and gives
 * its status. It counts as the reader, and may be repeated after a cancellation. Gives `-ENOTCONN`
 * before the opening. */
WEFT__AWAITABLE(int, weft_http_response, ((weft_http_exchange *, exchange)));

/** Gives the request's URL, which after redirects is the last one. */
WEFT__API const char *weft_http_url(const weft_http_exchange *exchange);

/** Ends a client's exchange, on which no call may be under way. The connection returns to the pool
 * if it can be used again. An unfinished request or response is broken off. Call it before the
 * runtime is destroyed. NULL is ignored. Any thread. */
WEFT__API void weft_http_close(weft_http_exchange *exchange);

/** @cond */
WEFT__API int weft__http_client_create(weft_http_client **client,
                                       const weft_http_client_options *options);
/** @endcond */

WEFT__END_DECLS
