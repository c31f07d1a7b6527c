/* The machine that tools/vm/machines.py asks qemu for.
 *
 *   node  last caches, with cores   memory   distance to 0   1   2   3
 *    0    {0-1, 2-3}, {4-5}         yes                 10  40  20  25
 *    1    {6-7}                     yes                 40  10  30  35
 *    2    {8-9}                     no                  20  30  10  15
 *    3    none                      yes                 25  35  15  10
 *
 * So neither the nearest node nor the nearest memory is the next by number. */
#pragma once

#include "base/topology.h"
#include "numa/workers.h"

enum {
    CPUS = 10
};

extern const struct place {
    int core, cache, node, memory_node;
    unsigned distance_from_first; /* from CPU 0, as weft__topology_distance gives it */
} places[CPUS];

/* Gives the worker that is bound to `cpu`. */
int worker_on(const weft_runtime *runtime, int cpu);

/* Confines the calling thread, and so the runtimes that it starts, to a range of CPUs. */
void confine(int first, int last);
