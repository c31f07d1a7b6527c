/* A copy of a broadcast's newest value, which subscribers read without the channel's lock.
 *
 * It is a sequence lock in a cache line of its own. Readers write nothing, so every processor keeps
 * the line until the next send, where the channel's lock would move at each receive. */
#pragma once

#include "base/atomics.h"

#include <string.h>

#define WEFT__LATEST_WORDS (WEFT__CACHE_LINE / sizeof(uint64_t) - 1)

struct weft__latest {
    /* The channel's `sent` for this value, or 0 while there is none or it is changing. */
    WEFT__ATOMIC(uint64_t) sent;
    WEFT__ATOMIC(uint64_t) words[WEFT__LATEST_WORDS];
};

/* A reader's own copy. */
struct weft__snapshot {
    uint64_t words[WEFT__LATEST_WORDS];
};

/* With the channel's lock held. */
static inline void weft__latest_write(struct weft__latest *latest, uint64_t sent, const void *value,
                                      size_t size)
{
    struct weft__snapshot padded = {{0}};

    memcpy(padded.words, value, size);
    weft__store(&latest->sent, 0, RELAXED);
    /* Each pairs with the reader's load of that word: one that sees it also sees the 0. */
    for (size_t i = 0; i * sizeof(uint64_t) < size; i++)
        weft__store(&latest->words[i], padded.words[i], RELEASE);
    /* Pairs with the reader's first load. */
    weft__store(&latest->sent, sent, RELEASE);
}

/* Any thread. Gives the copied value's `sent`, or 0 if there is no whole value to be had now. */
static inline uint64_t weft__latest_read(const struct weft__latest *latest,
                                         struct weft__snapshot *copy, size_t size)
{
    /* These pair with the stores above. */
    uint64_t sent = weft__load(&latest->sent, ACQUIRE);

    for (size_t i = 0; i * sizeof(uint64_t) < size; i++)
        copy->words[i] = weft__load(&latest->words[i], ACQUIRE);
    return weft__load(&latest->sent, RELAXED) == sent ? sent : 0;
}
