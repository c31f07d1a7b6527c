/* The sessions that a client may resume, by host. Any thread may call these. */
#pragma once

#include <openssl/ssl.h>

struct weft__tls_cache;

/* Gives NULL without memory. */
struct weft__tls_cache *weft__tls_cache_create(void);

/* NULL is ignored. */
void weft__tls_cache_destroy(struct weft__tls_cache *cache);

/* Keeps a copy of `session`. Without memory it keeps nothing, which costs a full handshake. */
void weft__tls_cache_put(struct weft__tls_cache *cache, const char *host,
                         const SSL_SESSION *session);

/* Gives the host's newest session, which is the caller's to free, or NULL. */
SSL_SESSION *weft__tls_cache_take(struct weft__tls_cache *cache, const char *host);
