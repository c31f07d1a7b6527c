/* The state of one exchange on an HTTP/1.1 connection, for a server or a client.
 *
 * The reader owns the parser and the connection's input. The connection's output has up to three
 * users: the exchange's writer; its reader, for "100 Continue"; and the server's watch for a client
 * that leaves. Each holds `write_lock`. A server whose handler never waited has no watch, and
 * needs no lock. */
#pragma once

#include "parser.h"

struct upgrade;
WEFT_ASYNC_POINTER(void, upgrade_end, ((struct upgrade *, upgrade), (int, handler_result)));

/* A protocol that has taken the connection over. */
struct upgrade {
    upgrade_end end;                       /* It runs when the handler has returned. */
    void (*free)(struct upgrade *upgrade); /* It runs last, even if `end` could not. */
};

/* What waits to be sent. It may outlast an exchange. */
struct output {
    struct text text;
    size_t sent; /* A cancelled flush has sent this much of it. */
};

struct http1 {
    struct transport transport;

    /* These are the reader's. */
    struct http1_parser parser;
    bool has_input; /* Some of the incoming message has come. */

    /* These are under the lock. */
    weft_mutex write_lock;
    struct output *output;
    struct patience patience; /* It outlasts a flush that is cancelled. */
    int write_failure;
    bool is_chunking, is_ended_by_close;
    bool says_close;     /* The head told the peer that the connection ends. */
    bool is_probed;      /* The next head's first byte has been sent. */
    bool is_output_done; /* The whole message has been queued. */

    /* Reads and writes raise it. It orders nothing, and only shows that the handler is at work. */
    atomic_uint progress;
    /* A server's, or NULL. It orders nothing: a connection that misses it is closed when idle. */
    const atomic_bool *is_stopping;
    bool follows_unsent_output; /* An earlier response of a pipeline is still queued. */
    struct upgrade *upgrade;
};

static inline void note_progress(struct http1 *http1)
{
    atomic_fetch_add_explicit(&http1->progress, 1, memory_order_relaxed);
}
