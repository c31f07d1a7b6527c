/* What the library makes of a real kernel's topology, and where its threads run. */
#include "base/linux/topology.h"
#include "numa/machine.h"

#include <sched.h>

static void check_topology(struct weft__topology *topology)
{
    cr_assert_eq(topology->cpu_count, CPUS);
    cr_assert_eq(topology->node_limit, 4);
    for (unsigned i = 0; i < CPUS; i++) {
        const struct weft__cpu *cpu = &topology->cpus[i];
        const struct place *place = &places[cpu->id];

        CHECK_EQ(cpu->id, i < CPUS / 2 ? 2 * i : 2 * i - CPUS + 1); /* cores before siblings */
        CHECK_EQ(cpu->core, place->core);
        CHECK_EQ(cpu->cache, place->cache);
        CHECK_EQ(cpu->node, place->node);
        CHECK_EQ(weft__topology_memory_node(topology, i), place->memory_node);
        CHECK_EQ(weft__topology_distance(topology, 0, i), place->distance_from_first);
    }
    weft__topology_destroy(topology);
}

Test(topology, is_found_through_libnuma)
{
    struct weft__topology topology;

    cr_assert_eq(weft__topology_read(&topology), 0);
    check_topology(&topology);
}

Test(topology, is_found_through_sysfs_alone)
{
    struct weft__topology topology;

    cr_assert_eq(weft__topology_read_tree(&topology, "", &(struct weft__cpu_list){{0}}), 0);
    check_topology(&topology);
}

WEFT_ASYNC(void, check_cpus, ((int, first), (int, count)), ())
{
    WEFT_BEGIN;
    cpu_set_t set;

    CHECK_EQ(sched_getaffinity(0, sizeof set, &set), 0);
    CHECK_EQ(CPU_COUNT(&set), self->count);
    CHECK(CPU_ISSET(self->first, &set));
    WEFT_RETURN();
}

static void check_bound_to(int first, int last)
{
    weft_runtime *runtime = START_RUNTIME(0);

    cr_assert_eq(weft_worker_count(runtime), (unsigned)(last - first + 1));
    for (int cpu = first; cpu <= last; cpu++) {
        int worker = worker_on(runtime, cpu);

        CHECK_EQ(metrics_of(runtime, worker).node, places[cpu].node);
        RUN_ON(runtime, worker, check_cpus(cpu, 1));
    }
    stop_runtime(runtime);
}

Test(binding, gives_each_cpu_a_worker_by_default)
{
    check_bound_to(0, CPUS - 1);
}

Test(binding, keeps_within_a_mask_that_leaves_out_node_0)
{
    confine(7, 9);
    check_bound_to(7, 9);
}

Test(binding, is_off_by_default_within_one_node)
{
    confine(0, 5);
    RUN(check_cpus(0, 6), 0);
}

WEFT_ASYNC(void, add_worker, ((int *, added)), ())
{
    WEFT_BEGIN;
    *self->added = weft_worker_add(weft_runtime_current());
    WEFT_RETURN();
}

Test(binding, moves_a_worker_off_the_cpu_of_the_one_that_added_it)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 3);
    int added;

    RUN_ON(runtime, 0, add_worker(&added));
    RUN_ON(runtime, added, check_cpus(6, 1));
    stop_runtime(runtime);
}
