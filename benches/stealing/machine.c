/* Two threads a core, eight a last-level cache, and nodes in close pairs, as on a socket that is
 * split in two. */
#include "machine.h"

#include "allocate.h"

#include <stdlib.h>

void machine_build(struct machine *machine, unsigned workers, unsigned nodes,
                   unsigned remote_percent)
{
    struct weft__topology *topology = &machine->topology;

    *machine = (struct machine){.remote_percent = remote_percent};
    topology->cpu_count = workers;
    topology->cpus = allocate(workers, sizeof *topology->cpus);
    topology->node_limit = nodes;
    topology->node_ranks = allocate(nodes, nodes);
    for (int id = 0; id < (int)workers; id++)
        topology->cpus[id] = (struct weft__cpu){id, id / 2, id / 8, id * (int)nodes / (int)workers};
    for (unsigned from = 0; from < nodes; from++)
        for (unsigned to = 0; to < nodes; to++)
            topology->node_ranks[from * nodes + to] = from / 2 != to / 2;
}

void machine_destroy(struct machine *machine)
{
    free(machine->topology.cpus);
    free(machine->topology.node_ranks);
}

bool machine_crosses_nodes(const struct machine *machine, unsigned a, unsigned b)
{
    return weft__topology_distance(&machine->topology, a, b) >= WEFT__DISTANCE_REMOTE;
}

unsigned machine_line_ns(const struct machine *machine, unsigned a, unsigned b)
{
    static const unsigned by_distance[] = {10, 25, 70, 130, 200};

    return by_distance[weft__topology_distance(&machine->topology, a, b)];
}

uint64_t machine_run_ns(const struct machine *machine, uint64_t work_ns, unsigned worker,
                        unsigned home)
{
    unsigned distance = weft__topology_distance(&machine->topology, worker, home);
    unsigned hops = distance > WEFT__DISTANCE_NODE ? distance - WEFT__DISTANCE_NODE : 0;

    return work_ns + work_ns * hops * machine->remote_percent / 100;
}
