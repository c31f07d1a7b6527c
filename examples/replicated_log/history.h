/* The simulation's judge. Whatever an acknowledgement or a read has once shown at an index, every
 * later one must show too, from any node. */
#pragma once

#include "client.h"

enum {
    LONGEST_HISTORY = 1 << 14
};

/* Zeroed, it is empty. */
struct history {
    int shown[LONGEST_HISTORY]; /* the number of the record at each index, or 0 if none was shown */
    uint64_t last;              /* the highest index that was shown */
    int records, acknowledged;
};

/* Appends a new record, and judges its acknowledgement. */
async int history_append(struct history *history, struct client *client);

/* Reads a node's whole log, and judges it. Gives how far it is committed, or an error. */
async int64_t history_read(struct history *history, const struct cluster *cluster, unsigned id);
