/* Reads cores and caches from sysfs. */
#include "base/linux/topology.h"

#include "base/linux/cgroup.h"
#include "base/linux/nodes.h"
#include "base/linux/text_file.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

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
    topology->quota = weft__cgroup_quota(root);
    weft__topology_order(topology);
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
