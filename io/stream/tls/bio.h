/* A BIO over a byte queue. OpenSSL's own memory BIO keeps its largest size for life, and costs a
 * copy each way. This one holds memory only while it holds bytes, and its queue's memory can be
 * passed on whole. */
#pragma once

#include "io/stream/byte_queue.h"

#include <openssl/bio.h>

struct weft__tls_records {
    struct weft__byte_queue queue;
    weft_io io;             /* whose runtime lends the memory */
    bool has_lacked_memory; /* OpenSSL reports a failed write without its cause */
};

/* Sets up what the process needs once. The caller holds a lock, and may call it again after
 * -ENOMEM. */
int weft__tls_prepare_bio(void);

/* Gives a BIO that borrows `records`, or NULL without memory. */
BIO *weft__tls_bio_new(struct weft__tls_records *records);
