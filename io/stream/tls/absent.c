/* What tls.h does in a build without OpenSSL. */
#include <weft/tls.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

int weft__tls_create(weft_tls_context **context, bool is_server, const weft_tls_options *options,
                     size_t options_size)
{
    *context = NULL;
    return -ENOTSUP;
}

const char *weft_tls_create_error(void)
{
    return "weft was built without OpenSSL";
}

void weft_tls_context_release(weft_tls_context *context)
{
}

int weft_tls_context_set(weft_tls_context *context, const char *name, weft_tls_context *other)
{
    return -ENOTSUP;
}

struct ssl_ctx_st *weft_tls_context_native(weft_tls_context *context)
{
    return NULL;
}

WEFT_ASYNC_DEFINE(int, weft_tls_connect,
                  ((weft_stream *, stream), (weft_tls_context *, context), (const char *, host)),
                  ())
{
    WEFT_BEGIN;
    WEFT_RETURN(-ENOTSUP);
}

WEFT_ASYNC_DEFINE(int, weft_tls_accept, ((weft_stream *, stream), (weft_tls_context *, context)),
                  ())
{
    WEFT_BEGIN;
    WEFT_RETURN(-ENOTSUP);
}

const char *weft_tls_failure(weft_stream *stream)
{
    return NULL;
}

const char *weft_tls_protocol(weft_stream *stream)
{
    return NULL;
}

const char *weft_tls_server_name(weft_stream *stream)
{
    return NULL;
}

bool weft_tls_is_resumed(weft_stream *stream)
{
    return false;
}

int weft_tls_peer(weft_stream *stream, const weft_tls_identity **identity)
{
    *identity = NULL;
    return -ENOTSUP;
}

struct ssl_st *weft_tls_native(weft_stream *stream)
{
    return NULL;
}
/* NOLINTEND(misc-unused-parameters) */
