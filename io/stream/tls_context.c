/* Making TLS contexts. */
#include "io/stream/tls_context.h"

#include "base/sized.h"

#include <openssl/err.h>
#include <pthread.h>
#include <stdio.h>

static _Thread_local char problem[256];
static pthread_once_t slot_once = PTHREAD_ONCE_INIT;
static int slot;

static void free_context(void *owner, void *context, CRYPTO_EX_DATA *data, int index, long number,
                         void *pointer)
{
    (void)owner, (void)data, (void)index, (void)number, (void)pointer;
    free(context);
}

static void take_slot(void)
{
    slot = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, free_context);
}

static int refuse(int error, const char *text)
{
    (void)snprintf(problem, sizeof problem, "%s", text);
    return error;
}

static int cannot_load(const char *path)
{
    unsigned long code = ERR_peek_error();
    int error = ERR_SYSTEM_ERROR(code) ? ERR_GET_REASON(code) : 0;

    (void)snprintf(problem, sizeof problem, "cannot use %s: %s", path,
                   error ? strerror(error) : (ERR_reason_error_string(code) ?: "it is not valid"));
    return error ? -error : -EINVAL;
}

static bool encode_protocols(weft_tls_context *context, const char *names)
{
    for (size_t length;; names += length + 1) {
        if ((length = strcspn(names, ",")) == 0 || length > UINT8_MAX)
            return false;
        context->protocols[context->protocols_size] = (unsigned char)length;
        memcpy(context->protocols + context->protocols_size + 1, names, length);
        context->protocols_size += (unsigned)length + 1;
        if (!names[length])
            return true;
    }
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *length,
                           const unsigned char *offered, unsigned offered_size, void *argument)
{
    const weft_tls_context *context = argument;

    (void)ssl;
    return SSL_select_next_proto((unsigned char **)chosen, length, context->protocols,
                                 context->protocols_size, offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static int configure(weft_tls_context *context, const weft_tls_options *options)
{
    const char *key = options->key_file ?: options->certificate_file;
    SSL_CTX *native = context->native;

    if (SSL_CTX_get_min_proto_version(native) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
    SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(native, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_id_context(native, (const unsigned char *)"weft", 4);
    /* Without a password, OpenSSL would ask for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(native, "");
    if (!options->certificate_file && (context->is_server || key))
        return refuse(-EINVAL, "certificate_file is needed");
    if (key && SSL_CTX_use_certificate_chain_file(native, options->certificate_file) != 1)
        return cannot_load(options->certificate_file);
    if (key && (SSL_CTX_use_PrivateKey_file(native, key, SSL_FILETYPE_PEM) != 1 ||
                SSL_CTX_check_private_key(native) != 1))
        return cannot_load(key);
    if (options->trust_file && SSL_CTX_load_verify_file(native, options->trust_file) != 1)
        return cannot_load(options->trust_file);
    if (context->is_server ? options->trust_file != NULL : !options->insecure) {
        SSL_CTX_set_verify(native, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
        if (!options->trust_file && SSL_CTX_set_default_verify_paths(native) != 1)
            return cannot_load("the system's authorities");
    }
    if (!options->protocols)
        return 0;
    if (!encode_protocols(context, options->protocols))
        return refuse(-EINVAL, "each protocol's name must have 1 to 255 bytes");
    if (context->is_server)
        SSL_CTX_set_alpn_select_cb(native, choose_protocol, context);
    else if (SSL_CTX_set_alpn_protos(native, context->protocols, context->protocols_size) != 0)
        return refuse(-ENOMEM, "out of memory");
    return 0;
}

int weft__tls_create(weft_tls_context **created, bool is_server, const weft_tls_options *given,
                     size_t given_size)
{
    weft_tls_options options;

    *created = NULL;
    if (weft__copy_sized(&options, sizeof options, given, given_size) < 0)
        return refuse(-EINVAL, "an option is unknown to this version of weft");
    pthread_once(&slot_once, take_slot);

    weft_tls_context *context = calloc(1, sizeof *context + strlen(options.protocols ?: "") + 1);
    SSL_CTX *native = SSL_CTX_new(is_server ? TLS_server_method() : TLS_client_method());
    if (!context || !native || slot < 0 || SSL_CTX_set_ex_data(native, slot, context) != 1) {
        SSL_CTX_free(native);
        free(context);
        return refuse(-ENOMEM, "out of memory");
    }
    context->native = native;
    context->is_server = is_server;
    ERR_clear_error();

    int status = configure(context, &options);
    ERR_clear_error();
    if (status < 0)
        SSL_CTX_free(native);
    else
        *created = context;
    return status;
}

const char *weft_tls_create_error(void)
{
    return problem;
}

void weft_tls_context_release(weft_tls_context *context)
{
    if (context)
        SSL_CTX_free(context->native);
}

struct ssl_ctx_st *weft_tls_context_native(weft_tls_context *context)
{
    return context ? context->native : NULL;
}
