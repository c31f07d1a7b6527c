/* What OpenSSL asks of weft during a handshake. */
#pragma once

#include "io/stream/tls/context.h"

/* Gives a new context's SSL_CTX the callbacks that its profile calls for. */
void weft__tls_install_callbacks(const weft_tls_context *context);
