/* The cache is a short list, oldest first. A scan of it costs far less than any handshake.
 *
 * It holds copies, because OpenSSL marks a connection's session as unusable when the connection
 * ends without a closing alert, which TLS has not asked for since version 1.1. */
#include "io/stream/tls/cache.h"

#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = 256,
    MOST_FOR_A_HOST = 8, /* so that one server cannot push out the sessions of the others */
};

struct entry {
    char *host;
    SSL_SESSION *session;
};

struct weft__tls_cache {
    struct weft__lock lock; /* guards the rest */
    int count;
    struct entry entries[CAPACITY];
};

static void free_entry(struct entry entry)
{
    free(entry.host);
    SSL_SESSION_free(entry.session);
}

static struct entry remove_at(struct weft__tls_cache *cache, int index)
{
    struct entry *place = &cache->entries[index], removed = *place;

    memmove(place, place + 1, (size_t)(--cache->count - index) * sizeof *place);
    return removed;
}

struct weft__tls_cache *weft__tls_cache_create(void)
{
    return calloc(1, sizeof(struct weft__tls_cache));
}

void weft__tls_cache_destroy(struct weft__tls_cache *cache)
{
    for (int i = 0; cache && i < cache->count; i++)
        free_entry(cache->entries[i]);
    free(cache);
}

/* Gives the index of the entry that must make room for one more of `host`, or -1. */
static int find_victim(const struct weft__tls_cache *cache, const char *host)
{
    for (int i = cache->count, seen = 0; i-- > 0;) {
        if (strcmp(cache->entries[i].host, host) == 0 && ++seen == MOST_FOR_A_HOST)
            return i;
    }
    return cache->count == CAPACITY ? 0 : -1;
}

void weft__tls_cache_put(struct weft__tls_cache *cache, const char *host,
                         const SSL_SESSION *session)
{
    struct entry added = {strndup(host, TLSEXT_MAXLEN_host_name), SSL_SESSION_dup(session)};

    if (!added.host || !added.session) {
        free_entry(added);
        return;
    }
    weft__lock(&cache->lock);

    int victim = find_victim(cache, host);
    struct entry removed = victim < 0 ? (struct entry){0} : remove_at(cache, victim);
    cache->entries[cache->count++] = added;
    weft__unlock(&cache->lock);
    free_entry(removed);
}

SSL_SESSION *weft__tls_cache_take(struct weft__tls_cache *cache, const char *host)
{
    struct entry taken = {0};

    weft__lock(&cache->lock);
    for (int i = cache->count; i-- > 0;) {
        const struct entry *entry = &cache->entries[i];

        if (strcmp(entry->host, host) != 0)
            continue;
        /* A TLS 1.3 ticket is used once, so that an observer cannot link two connections. */
        if (SSL_SESSION_get_protocol_version(entry->session) >= TLS1_3_VERSION)
            taken = remove_at(cache, i);
        else
            taken.session = SSL_SESSION_dup(entry->session);
        break;
    }
    weft__unlock(&cache->lock);
    free(taken.host);
    return taken.session;
}
