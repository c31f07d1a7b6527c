/* What is known of the emulated machine without asking the library. */
#include "numa/machine.h"

#include <sched.h>

const struct place places[CPUS] = {
    {0, 0, 0, 0, WEFT__DISTANCE_CORE},       {0, 0, 0, 0, WEFT__DISTANCE_CORE},
    {2, 0, 0, 0, WEFT__DISTANCE_CACHE},      {2, 0, 0, 0, WEFT__DISTANCE_CACHE},
    {4, 4, 0, 0, WEFT__DISTANCE_NODE},       {4, 4, 0, 0, WEFT__DISTANCE_NODE},
    {6, 6, 1, 1, WEFT__DISTANCE_REMOTE + 2}, {6, 6, 1, 1, WEFT__DISTANCE_REMOTE + 2},
    {8, 8, 2, 3, WEFT__DISTANCE_REMOTE},     {8, 8, 2, 3, WEFT__DISTANCE_REMOTE},
};

int worker_on(const weft_runtime *runtime, int cpu)
{
    int worker = 0;

    while (metrics_of(runtime, worker).cpu != cpu)
        worker++;
    return worker;
}

void confine(int first, int last)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    for (int cpu = first; cpu <= last; cpu++)
        CPU_SET(cpu, &set);
    CHECK_EQ(sched_setaffinity(0, sizeof set, &set), 0);
}
