/* Orders and queries a topology. The platform folder reads it. */
#include "base/topology.h"

#include "base/clock.h"
#include "base/cpu_list.h"
#include "base/random.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int compare_places(const void *left, const void *right)
{
    const struct weft__cpu *a = left, *b = right;

    if (a->node != b->node)
        return a->node - b->node;
    return a->cache != b->cache ? a->cache - b->cache : a->id - b->id;
}

static void reverse(struct weft__cpu *cpus, unsigned count)
{
    for (unsigned i = 0; i < count / 2; i++) {
        struct weft__cpu cpu = cpus[i];

        cpus[i] = cpus[count - 1 - i];
        cpus[count - 1 - i] = cpu;
    }
}

/* Containers give their first processes the same id, so the seed is the time. */
static void rotate_at_random(struct weft__cpu *cpus, unsigned count)
{
    struct weft__random random;

    weft__random_seed(&random, (uint64_t)weft__clock());

    unsigned first = weft__random_below(&random, count);

    reverse(cpus, first);
    reverse(cpus + first, count - first);
    reverse(cpus, count);
}

/* Neighbours come together, so that a few workers share a node and a cache. Each pass then moves
 * one thread of every core to the front. */
void weft__topology_order(struct weft__topology *topology)
{
    struct weft__cpu *cpus = topology->cpus;
    unsigned count = topology->cpu_count;

    qsort(cpus, count, sizeof *cpus, compare_places);
    if (weft__topology_is_shared(topology))
        rotate_at_random(cpus, count);
    for (unsigned placed = 0; placed < count;) {
        struct weft__cpu_list cores = {{0}};

        for (unsigned i = placed; i < count; i++) {
            struct weft__cpu cpu = cpus[i];

            if (weft__cpu_list_has(&cores, cpu.core))
                continue;
            weft__cpu_list_add(&cores, cpu.core);
            memmove(&cpus[placed + 1], &cpus[placed], (i - placed) * sizeof *cpus);
            cpus[placed++] = cpu;
        }
    }
}

int weft__topology_single_cpu(struct weft__topology *topology)
{
    *topology = (struct weft__topology){.cpu_count = 1, .cpus = calloc(1, sizeof *topology->cpus)};
    return topology->cpus ? 0 : -ENOMEM;
}

void weft__topology_destroy(struct weft__topology *topology)
{
    free(topology->cpus);
    free(topology->node_ranks);
    free(topology->memory_nodes);
    *topology = (struct weft__topology){0};
}

unsigned weft__topology_default_workers(const struct weft__topology *topology)
{
    return weft__topology_is_shared(topology) ? topology->quota : topology->cpu_count;
}

int weft__topology_memory_node(const struct weft__topology *topology, unsigned cpu_index)
{
    return topology->node_limit ? topology->memory_nodes[topology->cpus[cpu_index].node] : -1;
}
