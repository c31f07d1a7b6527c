/* Loading certificates, keys and authorities, from files or from memory. */
#pragma once

#include "io/stream/tls/context.h"

/* Each returns 0 or an error, whose reason it leaves for weft_tls_create_error(). */
int weft__tls_load_own(const weft_tls_context *context, const weft_tls_options *options);
int weft__tls_load_trust(const weft_tls_context *context, const weft_tls_options *options);
