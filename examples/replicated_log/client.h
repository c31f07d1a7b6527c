/* The client's side of the protocol. */
#pragma once

#include "wire.h"

/* Start with all but `cluster` zeroed, and end with wire_close(). */
struct client {
    const struct cluster *cluster;
    unsigned place; /* where in the cluster's addresses it looks for the leader */
    struct wire wire;
};

/* Gives the record's index, or the cancellation error. It tries until it has an acknowledgement, so
 * after a lost one the log may hold the record twice. */
async int64_t client_append(struct client *client, const char *record);

/* Asks a node for all its committed records, on a closed wire. */
async int client_start_reading(struct wire *wire, const weft_address *address);

/* Gives 1 with the next record, or 0 at the end, where `*index` is how far the log is committed. */
async int client_read_next(struct wire *wire, uint64_t *index, char **record);
