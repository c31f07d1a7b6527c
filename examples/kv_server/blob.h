/* An immutable, counted string, which any thread may share. */
#pragma once

#include "request.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct blob {
    atomic_uint references;
    uint32_t length;
    struct blob *next; /* belongs to the one list that it is in */
    char bytes[];
};

/* Gives NULL without memory. */
static inline struct blob *blob_create(struct slice text)
{
    struct blob *blob = malloc(sizeof *blob + text.length);

    if (blob) {
        atomic_init(&blob->references, 1);
        blob->length = (uint32_t)text.length;
        blob->next = NULL;
        memcpy(blob->bytes, text.bytes, text.length);
    }
    return blob;
}

static inline struct blob *blob_retain(struct blob *blob)
{
    atomic_fetch_add(&blob->references, 1);
    return blob;
}

static inline void blob_release(struct blob *blob)
{
    if (blob && atomic_fetch_sub(&blob->references, 1) == 1)
        free(blob);
}

static inline void blob_release_list(struct blob *blob)
{
    for (struct blob *next; blob; blob = next) {
        next = blob->next;
        blob_release(blob);
    }
}

static inline struct slice blob_text(const struct blob *blob)
{
    return (struct slice){blob->bytes, blob->length};
}

static inline bool slices_equal(struct slice a, struct slice b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}
