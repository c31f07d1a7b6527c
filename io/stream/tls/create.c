/* Making a context from its options. */
#include "base/sized.h"
#include "io/stream/tls/callbacks.h"
#include "io/stream/tls/connection.h"
#include "io/stream/tls/credentials.h"
#include "io/stream/tls/exit_guard.h"

#include <openssl/err.h>
#include <openssl/rand.h>

/* Sets up what the process needs once. A step that lacked memory is tried again the next time. */
static int prepare(void)
{
    static struct weft__lock lock;
    static bool is_prepared;

    weft__lock(&lock);

    bool is_ready = is_prepared ||
                    (OPENSSL_init_ssl(0, NULL) && weft__tls_prepare_contexts() == 0 &&
                     weft__tls_prepare_connections() == 0 && weft__tls_install_exit_guard() == 0);
    is_prepared = is_ready;
    weft__unlock(&lock);
    return is_ready ? 0 : -ENOMEM;
}

static bool encode_protocols(struct weft__tls_profile *profile, const char *names)
{
    for (size_t length;; names += length + 1) {
        if ((length = strcspn(names, ",")) == 0 || length > UINT8_MAX)
            return false;
        profile->protocols[profile->protocols_size] = (unsigned char)length;
        memcpy(profile->protocols + profile->protocols_size + 1, names, length);
        profile->protocols_size += (unsigned)length + 1;
        if (!names[length])
            return true;
    }
}

static int fill_in_profile(const weft_tls_context *context, const weft_tls_options *options)
{
    struct weft__tls_profile *profile = weft__tls_profile_of(context->native);

    profile->ignores_common_name = options->ignore_common_name;
    if (options->protocols && !encode_protocols(profile, options->protocols))
        return weft__tls_fail_create(-EINVAL, "each protocol's name must have 1 to 255 bytes");
    if (context->is_server) {
        if (RAND_bytes(profile->id, sizeof profile->id) != 1)
            return weft__tls_fail_create(-EIO, "OpenSSL has no random numbers");
        /* This id matters only if the program has replaced the callback that reads the client's
         * hello. It keeps other contexts from resuming the sessions of one that checks clients. */
        if (options->trust_file || options->trust)
            SSL_CTX_set_session_id_context(context->native, profile->id, sizeof profile->id);
        return 0;
    }
    if ((options->resume_sessions && !(profile->cache = weft__tls_cache_create())) ||
        SSL_CTX_set_alpn_protos(context->native, profile->protocols, profile->protocols_size) != 0)
        return weft__tls_fail_create(-ENOMEM, "out of memory");
    return 0;
}

static int configure(const weft_tls_context *context, const weft_tls_options *options)
{
    SSL_CTX *native = context->native;

    if (SSL_CTX_get_min_proto_version(native) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
    SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(native, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_id_context(native, (const unsigned char *)"weft", 4);

    int status = weft__tls_load_own(context, options)
                     ?: weft__tls_load_trust(context, options) ?: fill_in_profile(context, options);
    if (status == 0)
        weft__tls_install_callbacks(context);
    return status;
}

static int create(weft_tls_context **created, bool is_server, const weft_tls_options *options)
{
    size_t room = strlen(options->protocols ?: "") + 1;
    weft_tls_context *context = prepare() == 0 ? weft__tls_context_new(is_server, room) : NULL;

    ERR_clear_error();
    if (!context)
        return weft__tls_fail_create(-ENOMEM, "out of memory");

    int status = configure(context, options);
    ERR_clear_error();
    if (status < 0)
        weft__tls_context_drop(context);
    else
        *created = context;
    return status;
}

int weft__tls_create(weft_tls_context **created, bool is_server, const weft_tls_options *given,
                     size_t given_size)
{
    weft_tls_options options;

    *created = NULL;
    if (weft__copy_sized(&options, sizeof options, given, given_size) < 0 ||
        !weft__is_zeroed(options.weft__unused, sizeof options.weft__unused))
        return weft__tls_fail_create(-EINVAL, "an option is unknown to this version of weft");
    if (!weft__tls_enter())
        return weft__tls_fail_create(-ECANCELED, WEFT__TLS_EXITING);

    int status = create(created, is_server, &options);
    weft__tls_leave();
    return status;
}
