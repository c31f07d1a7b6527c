/* Topologies read from fake trees, and from the real system. */
#include "base/linux/topology.h"

#include "base/linux/nodes.h"
#include "base/thread.h"

#include "fake_tree.h"

#include <errno.h>
#include <sched.h>

#define CPU "sys/devices/system/cpu"
#define NODE "sys/devices/system/node"

static struct weft__topology topology;

static void clean_up(void)
{
    weft__topology_destroy(&topology);
    tree_remove();
}

TestSuite(topology, .init = tree_create, .fini = clean_up);

/* CPUs 2k and 2k + 1 share a core, and each four share a last-level cache. */
static void write_cpus(int count)
{
    for (int id = 0; id < count; id++) {
        char core[32], cache[32];

        snprintf(core, sizeof core, "%d-%d\n", id & ~1, id | 1);
        snprintf(cache, sizeof cache, "%d-%d\n", id & ~3, id | 3);
        tree_write(core, CPU "/cpu%d/topology/thread_siblings_list", id);
        tree_write("1\n", CPU "/cpu%d/cache/index0/level", id);
        tree_write(core, CPU "/cpu%d/cache/index0/shared_cpu_list", id);
        tree_write("3\n", CPU "/cpu%d/cache/index1/level", id);
        tree_write(cache, CPU "/cpu%d/cache/index1/shared_cpu_list", id);
    }
}

static void write_node(int node, const char *cpus, const char *distances)
{
    tree_write(cpus, NODE "/node%d/cpulist", node);
    tree_write(distances, NODE "/node%d/distance", node);
}

/* There is no node 0. Node 5 has no CPUs, and node 6 no memory. */
static void write_sparse_machine(void)
{
    write_cpus(16);
    tree_write("1,4-6\n", NODE "/online");
    tree_write("1,4-5\n", NODE "/has_memory");
    write_node(1, "0-7\n", " 10 32 14 21\n");
    write_node(4, "8-11\n", " 32 10 40 16\n");
    write_node(5, "\n", " 14 40 10 40\n");
    write_node(6, "12-15\n", " 21 16 40 10\n");
}

static void read_tree(const char *cpus)
{
    struct weft__cpu_list allowed;

    cr_assert_eq(weft__cpu_list_parse(&allowed, cpus, strlen(cpus)), 0);
    cr_assert_eq(weft__topology_read_tree(&topology, tree_root, &allowed), 0);
}

static unsigned index_of(int id)
{
    unsigned index = 0;

    while (index < topology.cpu_count && topology.cpus[index].id != id)
        index++;
    cr_assert_lt(index, topology.cpu_count, "CPU %d is missing", id);
    return index;
}

static unsigned distance(int a, int b)
{
    return weft__topology_distance(&topology, index_of(a), index_of(b));
}

Test(topology, distance_follows_core_cache_node_and_then_node_distance)
{
    write_sparse_machine();
    read_tree("0-15");
    cr_assert_eq(topology.cpus[index_of(9)].node, 4);
    cr_assert_eq(distance(0, 1), 0);
    cr_assert_eq(distance(0, 2), 1);
    cr_assert_eq(distance(0, 4), 2);
    cr_assert_eq(distance(8, 12), 3);
    cr_assert_eq(distance(0, 12), 4);
    cr_assert_eq(distance(0, 8), 5);
}

Test(topology, a_node_without_memory_borrows_from_the_nearest)
{
    write_sparse_machine();
    read_tree("0-15");
    cr_assert_eq(weft__topology_memory_node(&topology, index_of(0)), 1);
    cr_assert_eq(weft__topology_memory_node(&topology, index_of(12)), 4);
}

Test(topology, lists_only_allowed_cpus_and_every_core_before_any_sibling)
{
    static const int expected[] = {1, 2, 4, 8, 3, 5, 9};

    write_sparse_machine();
    read_tree("1-5,8-9");
    cr_assert_eq(topology.cpu_count, 7);
    for (unsigned i = 0; i < 7; i++)
        cr_assert_eq(topology.cpus[i].id, expected[i]);
}

Test(topology, default_workers_fit_both_the_mask_and_the_quota)
{
    tree_write("0::/\n", "proc/self/cgroup");
    tree_write("1 0 0:1 / /group rw - cgroup2 none rw\n", "proc/self/mountinfo");
    tree_write("150000 100000\n", "group/cpu.max");
    read_tree("2-9");
    cr_assert_eq(weft__topology_default_workers(&topology), 2);
    weft__topology_destroy(&topology);
    read_tree("3");
    cr_assert_eq(weft__topology_default_workers(&topology), 1);
}

Test(topology, under_a_quota_readers_start_at_different_cpus_but_still_take_cores_first)
{
    struct weft__cpu_list firsts = {{0}};

    write_cpus(8);
    tree_write("0::/\n", "proc/self/cgroup");
    tree_write("1 0 0:1 / /group rw - cgroup2 none rw\n", "proc/self/mountinfo");
    tree_write("200000 100000\n", "group/cpu.max");
    for (int reader = 0; reader < 32; reader++) {
        struct weft__cpu_list cores = {{0}}, all = {{0}};

        read_tree("0-7");
        cr_assert(weft__topology_is_shared(&topology));
        weft__cpu_list_add(&firsts, topology.cpus[0].id);
        for (unsigned i = 0; i < 8; i++) {
            weft__cpu_list_add(&all, topology.cpus[i].id);
            if (i < 4)
                weft__cpu_list_add(&cores, topology.cpus[i].core);
        }
        cr_assert_eq(weft__cpu_list_count(&cores), 4);
        cr_assert_eq(weft__cpu_list_count(&all), 8);
        weft__topology_destroy(&topology);
    }
    cr_assert_gt(weft__cpu_list_count(&firsts), 2);
}

Test(topology, an_unreadable_tree_gives_one_flat_group)
{
    read_tree("2,5,700");
    cr_assert_eq(weft__topology_default_workers(&topology), 3);
    cr_assert_eq(distance(2, 5), WEFT__DISTANCE_CACHE);
    cr_assert_eq(distance(2, 700), WEFT__DISTANCE_CACHE);
    cr_assert_eq(weft__topology_memory_node(&topology, 0), -1);
}

Test(topology, a_cpu_without_a_node_puts_all_on_one)
{
    write_sparse_machine();
    tree_write("rubbish\n", NODE "/node4/cpulist");
    read_tree("0-15");
    cr_assert_eq(distance(0, 12), WEFT__DISTANCE_NODE);
    cr_assert_eq(weft__topology_memory_node(&topology, 0), -1);
}

Test(topology, unreadable_distances_count_as_farthest)
{
    write_sparse_machine();
    write_node(4, "8-11\n", "32 10\n");
    read_tree("0-15");
    cr_assert_eq(distance(8, 0), distance(8, 12));
    cr_assert_gt(distance(8, 0), distance(0, 8));
}

Test(topology, an_unknown_mask_means_the_online_cpus_or_else_one)
{
    read_tree("");
    cr_assert_eq(topology.cpu_count, 1);
    weft__topology_destroy(&topology);
    tree_write("0-2\n", CPU "/online");
    read_tree("");
    cr_assert_eq(topology.cpu_count, 3);
}

Test(topology, bad_distance_files_are_refused)
{
    uint8_t row[2];

    cr_assert_eq(weft__nodes_parse_distances("10 20 30", 8, row, 2), -EINVAL);
    cr_assert_eq(weft__nodes_parse_distances("10 256", 6, row, 2), -EINVAL);
    cr_assert_eq(weft__nodes_parse_distances("10 x", 4, row, 2), -EINVAL);
}

Test(topology, binding_narrows_the_real_topology_to_that_cpu)
{
    cr_assert_eq(weft__topology_read(&topology), 0);
    struct weft__cpu last = topology.cpus[topology.cpu_count - 1];

    weft__topology_destroy(&topology);
    cr_assert_eq(weft__thread_bind(last.id), 0);
    cr_assert_eq(sched_getcpu(), last.id);
    cr_assert_eq(weft__topology_read(&topology), 0);
    cr_assert_eq(topology.cpu_count, 1);
    cr_assert_arr_eq(&topology.cpus[0], &last, sizeof last);
}

Test(topology, binding_to_a_cpu_that_cannot_exist_fails)
{
    cr_assert_eq(weft__thread_bind(-1), -EINVAL);
    cr_assert_eq(weft__thread_bind(WEFT__CPU_LIMIT), -EINVAL);
}
