/* The NUMA part of reading a topology. */
#pragma once

#include "base/topology.h"

#include <stdbool.h>
#include <stddef.h>

/* Sets the node of each of the topology's CPUs, and its tables of nodes. If they cannot be read,
 * `node_limit` is left at 0. Returns 0 or -ENOMEM; either way the topology owns the tables. */
int weft__nodes_read(struct weft__topology *topology, const char *root, bool use_libnuma);

/* Parses a node's distance file, which has a number for each online node. Returns how many it
 * stored, or -EINVAL. */
int weft__nodes_parse_distances(const char *text, size_t length, uint8_t *distances,
                                unsigned capacity);
