/* Reads cores and caches from sysfs, and orders the CPUs. */
#include "base/topology.h"

#include "base/cgroup.h"
#include "base/nodes.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define CPU_DIRECTORY "%s/sys/devices/system/cpu"
#define CACHE_INDEX_LIMIT 16

/* The lowest number in one of a cache's files, or -1. */
static int read_cache(const char *root, int id, int index, const char *file)
{
    struct weft__cpu_list list;

    weft__cpu_list_load(&list, CPU_DIRECTORY "/cpu%d/cache/index%d/%s", root, id, index, file);
    return weft__cpu_list_next(&list, -1);
}

static struct weft__cpu read_cpu(const char *root, int id)
{
    struct weft__cpu_list siblings;

    weft__cpu_list_load(&siblings, CPU_DIRECTORY "/cpu%d/topology/thread_siblings_list", root, id);

    int core = weft__cpu_list_next(&siblings, -1);
    struct weft__cpu cpu = {.id = id, .core = core < 0 ? id : core, .cache = -1};

    for (int index = 0, highest = 0; index < CACHE_INDEX_LIMIT; index++) {
        int level = read_cache(root, id, index, "level");

        if (level < 0)
            break;
        if (level > highest) {
            highest = level;
            cpu.cache = read_cache(root, id, index, "shared_cpu_list");
        }
    }
    return cpu;
}

static int compare_places(const void *left, const void *right)
{
    const struct weft__cpu *a = left, *b = right;

    if (a->node != b->node)
        return a->node - b->node;
    return a->cache != b->cache ? a->cache - b->cache : a->id - b->id;
}

/* Neighbours come together, so that a few workers share a node and a cache. Each pass then moves
 * one thread of every core to the front. */
static void order_cpus(struct weft__cpu *cpus, unsigned count)
{
    qsort(cpus, count, sizeof *cpus, compare_places);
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

static int read_topology(struct weft__topology *topology, const char *root,
                         struct weft__cpu_list *allowed, bool use_libnuma)
{
    if (!weft__cpu_list_count(allowed))
        weft__cpu_list_load(allowed, CPU_DIRECTORY "/online", root);
    if (!weft__cpu_list_count(allowed))
        weft__cpu_list_add(allowed, 0);
    *topology = (struct weft__topology){
        .cpus = calloc(weft__cpu_list_count(allowed), sizeof *topology->cpus),
    };
    if (!topology->cpus)
        return -ENOMEM;
    for (int id = -1; (id = weft__cpu_list_next(allowed, id)) >= 0;)
        topology->cpus[topology->cpu_count++] = read_cpu(root, id);
    if (weft__nodes_read(topology, root, use_libnuma) < 0) {
        weft__topology_destroy(topology);
        return -ENOMEM;
    }
    order_cpus(topology->cpus, topology->cpu_count);
    topology->quota = weft__cgroup_quota(root);
    return 0;
}

int weft__topology_read(struct weft__topology *topology)
{
    struct weft__cpu_list allowed = {{0}};

    /* A refusal leaves the list empty, which stands for every online CPU. */
    sched_getaffinity(0, sizeof allowed, (cpu_set_t *)&allowed);
    return read_topology(topology, "", &allowed, true);
}

int weft__topology_read_tree(struct weft__topology *topology, const char *root,
                             const struct weft__cpu_list *allowed)
{
    struct weft__cpu_list copy = *allowed;

    return read_topology(topology, root, &copy, false);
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
    unsigned quota = topology->quota;

    return quota && quota < topology->cpu_count ? quota : topology->cpu_count;
}

int weft__topology_memory_node(const struct weft__topology *topology, unsigned cpu_index)
{
    return topology->node_limit ? topology->memory_nodes[topology->cpus[cpu_index].node] : -1;
}
