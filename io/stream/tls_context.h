/* A TLS context. It is constant once it is made, and OpenSSL frees it with its SSL_CTX. */
#pragma once

#include <openssl/ssl.h>
#include <weft/tls.h>

struct weft_tls_context {
    SSL_CTX *native;
    bool is_server;
    unsigned protocols_size;
    unsigned char protocols[]; /* each after a byte that gives its length */
};
