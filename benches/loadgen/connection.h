/* Client connections, the requests in flight on them, and what a protocol must provide. */
#pragma once

#include "plan.h"

/* Room for one request in flight. Only HTTP/2 has several on a connection. */
struct slot {
    struct connection *connection;
    const struct route *route; /* NULL while idle. */
    struct slot *next_idle;
    uint64_t serial;
    uint64_t planned_ns;
    uint64_t sent_ns;
    unsigned status;
    bool has_date;
    bool has_content_type;
    size_t received;
    char body[16]; /* How the reply's body starts. */
};

struct connection {
    int fd;
    struct ssl_st *tls; /* NULL in the clear. */
    void *session;      /* The protocol's own state. */
    struct slot *slots;
    unsigned slot_count;
};

struct protocol {
    const char *alpn;                   /* Its name in a TLS handshake. */
    void (*start)(struct connection *); /* Optional; once, before the first request. */
    void (*request)(struct slot *);
    void (*flush)(struct connection *); /* Optional; lets requests share a write. */
    /* Checks the bytes, and calls traffic_complete() for each reply they finish. */
    void (*receive)(struct connection *, const char *data, size_t length);
};

extern const struct protocol protocol_echo, protocol_http1, protocol_http2;

struct connection *connection_open(unsigned slot_count);
void connection_reopen(struct connection *connection);
void connection_send(struct connection *connection, const void *data, size_t length);
void connection_receive(struct connection *connection);

enum {
    CONNECTION_BATCH = 256
};

/* Waits for connections to become readable, and returns how many it stored in `ready`. */
int connection_wait(struct connection *ready[CONNECTION_BATCH], uint64_t timeout_ns);
