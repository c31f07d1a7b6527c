/* The CPUs that the process may use, and how far apart they are.
 *
 * A topology does not change once read, so any thread may query it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    WEFT__DISTANCE_CORE,
    WEFT__DISTANCE_CACHE,
    WEFT__DISTANCE_NODE,
    WEFT__DISTANCE_REMOTE, /* The nearest other nodes. Farther ones count up from here. */
};

/* `id` and `node` are the kernel's numbers, and may be sparse. A core or a last-level cache goes
 * by its lowest CPU. What is unknown defaults to a core each, one cache (-1) and node 0. */
struct weft__cpu {
    int id, core, cache, node;
};

struct weft__topology {
    unsigned cpu_count;     /* At least 1. */
    struct weft__cpu *cpus; /* As workers should take them: every core once, then SMT siblings. */
    unsigned quota;         /* The control group's grant in whole CPUs, or 0 for no limit. */
    unsigned node_limit;    /* One past the highest node; 0 if nodes are unknown. */
    uint8_t *node_ranks;    /* [from * node_limit + to]: 0 for the nearest pairs of nodes. */
    int *memory_nodes;      /* [node]: the nearest node that has memory, or -1. */
};

/* Reads the calling thread's CPUs. Whatever cannot be read takes its default, so the only error
 * is -ENOMEM, after which there is nothing to destroy. */
int weft__topology_read(struct weft__topology *topology);

/* Makes a topology of one CPU instead, so that a test behaves alike on every machine. */
int weft__topology_single_cpu(struct weft__topology *topology);

/* Returns whether a quota grants fewer CPUs than the process may run on. Other processes then share
 * those CPUs, and only the kernel knows which are free. */
static inline bool weft__topology_is_shared(const struct weft__topology *topology)
{
    return topology->quota && topology->quota < topology->cpu_count;
}

/* Puts `cpus` in their order. The platform folder calls this once it has read them and the quota. A
 * shared topology starts at a random CPU, so that processes which bind do not all pick the same. */
void weft__topology_order(struct weft__topology *topology);

void weft__topology_destroy(struct weft__topology *topology);

/* One worker for each CPU, within the quota. */
unsigned weft__topology_default_workers(const struct weft__topology *topology);

/* The node to allocate from for a CPU, whose own node may lack memory; -1 if unknown. */
int weft__topology_memory_node(const struct weft__topology *topology, unsigned cpu_index);

/* Takes indices into `cpus`. Two nodes that share a cache still count as remote. Inline, so that
 * the policy links without the code that reads the system. */
static inline unsigned weft__topology_distance(const struct weft__topology *topology,
                                               unsigned cpu_index_a, unsigned cpu_index_b)
{
    const struct weft__cpu *a = &topology->cpus[cpu_index_a], *b = &topology->cpus[cpu_index_b];

    if (a->node != b->node)
        return WEFT__DISTANCE_REMOTE +
               topology->node_ranks[(unsigned)a->node * topology->node_limit + (unsigned)b->node];
    if (a->core == b->core)
        return WEFT__DISTANCE_CORE;
    return a->cache == b->cache ? WEFT__DISTANCE_CACHE : WEFT__DISTANCE_NODE;
}
