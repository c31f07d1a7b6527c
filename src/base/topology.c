/* Reads cores and caches from sysfs, and nodes from libnuma or else sysfs. */
#include "base/topology.h"

#include "base/cgroup.h"
#include "base/text.h"

#include <sched.h>
#if WEFT_HAVE_NUMA
#include <numa.h>
#include <pthread.h>
#endif

#define CPU_DIRECTORY "%s/sys/devices/system/cpu"
#define NODE_DIRECTORY "%s/sys/devices/system/node"
#define NODE_LIMIT 1024 /* The most that a kernel can be built for. */
#define CACHE_INDEX_LIMIT 16
#define UNKNOWN_DISTANCE UINT8_MAX

/* Parses and frees a loaded file. A missing or bad one gives the empty list. */
static void take_list(struct weft__cpu_list *list, char *text, const size_t *length)
{
    weft__cpu_list_parse(list, text, *length);
    free(text);
}

static int take_lowest(char *text, const size_t *length)
{
    struct weft__cpu_list list;

    take_list(&list, text, length);
    return weft__cpu_list_next(&list, -1);
}

static struct weft__cpu read_cpu(const char *root, int id)
{
    struct weft__cpu cpu = {.id = id, .cache = -1};
    size_t length;
    int highest = 0;

    cpu.core = take_lowest(
        weft__text_load(&length, CPU_DIRECTORY "/cpu%d/topology/thread_siblings_list", root, id),
        &length);
    if (cpu.core < 0)
        cpu.core = id;
    for (int index = 0; index < CACHE_INDEX_LIMIT; index++) {
        int level = take_lowest(
            weft__text_load(&length, CPU_DIRECTORY "/cpu%d/cache/index%d/level", root, id, index),
            &length);

        if (level < 0)
            break;
        if (level <= highest)
            continue;
        highest = level;
        cpu.cache = take_lowest(
            weft__text_load(&length, CPU_DIRECTORY "/cpu%d/cache/index%d/shared_cpu_list", root, id,
                            index),
            &length);
    }
    return cpu;
}

int weft__topology_parse_distances(const char *text, size_t length, uint8_t *distances,
                                   unsigned capacity)
{
    struct weft__text rest = {text, length};
    struct weft__text line = weft__text_cut(&rest, '\n');
    unsigned count = 0;

    while (line.length) {
        struct weft__text field = weft__text_cut(&line, ' ');
        uint64_t distance;

        /* The kernel starts the line with a space when node 0 is absent. */
        if (!field.length)
            continue;
        if (count == capacity || !weft__text_number(field, &distance) || distance > UINT8_MAX)
            return -EINVAL;
        distances[count++] = (uint8_t)distance;
    }
    return (int)count;
}

/* Both sources of nodes set each CPU's node, and leave raw distances in node_ranks. */
static void read_sysfs_nodes(struct weft__topology *topology, const char *root,
                             const struct weft__cpu_list *online, struct weft__cpu_list *memory)
{
    size_t length;

    take_list(memory, weft__text_load(&length, NODE_DIRECTORY "/has_memory", root), &length);
    for (int node = -1; (node = weft__cpu_list_next(online, node)) >= 0;) {
        struct weft__cpu_list members;
        uint8_t row[NODE_LIMIT];
        int column = 0;

        take_list(&members, weft__text_load(&length, NODE_DIRECTORY "/node%d/cpulist", root, node),
                  &length);
        for (unsigned i = 0; i < topology->cpu_count; i++)
            if (weft__cpu_list_has(&members, topology->cpus[i].id))
                topology->cpus[i].node = node;

        char *text = weft__text_load(&length, NODE_DIRECTORY "/node%d/distance", root, node);
        int count = weft__topology_parse_distances(text, length, row, NODE_LIMIT);

        free(text);
        if (count != (int)weft__cpu_list_count(online))
            continue;
        for (int other = -1; (other = weft__cpu_list_next(online, other)) >= 0;)
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `count` were parsed. */
            topology->node_ranks[node * (int)topology->node_limit + other] = row[column++];
    }
}

#if WEFT_HAVE_NUMA
static bool read_libnuma_nodes(struct weft__topology *topology, const struct weft__cpu_list *online,
                               struct weft__cpu_list *memory)
{
    /* libnuma fills its tables on first use without a lock, and runtimes may start together. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (numa_available() < 0)
        return false;
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < topology->cpu_count; i++)
        topology->cpus[i].node = numa_node_of_cpu(topology->cpus[i].id);
    for (int node = -1; (node = weft__cpu_list_next(online, node)) >= 0;) {
        if (numa_bitmask_isbitset(numa_all_nodes_ptr, (unsigned)node))
            weft__cpu_list_add(memory, node);
        for (int other = -1; (other = weft__cpu_list_next(online, other)) >= 0;) {
            int distance = numa_distance(node, other);

            if (distance > 0 && distance <= UINT8_MAX)
                topology->node_ranks[node * (int)topology->node_limit + other] = (uint8_t)distance;
        }
    }
    pthread_mutex_unlock(&lock);
    return true;
}
#else
#define read_libnuma_nodes(topology, online, memory) false
#endif

static void choose_memory_nodes(struct weft__topology *topology,
                                const struct weft__cpu_list *memory)
{
    int limit = (int)topology->node_limit;

    for (int node = 0; node < limit; node++) {
        const uint8_t *row = &topology->node_ranks[node * limit];
        int best = -1;

        for (int other = -1; (other = weft__cpu_list_next(memory, other)) >= 0;)
            if (other < limit && (best < 0 || row[other] < row[best]))
                best = other;
        topology->memory_nodes[node] = weft__cpu_list_has(memory, node) ? node : best;
    }
}

/* Firmware's distances have no common scale, so keep only their order among the nodes in use. */
static void rank_distances(struct weft__topology *topology, const struct weft__cpu_list *used)
{
    int limit = (int)topology->node_limit;
    bool seen[UINT8_MAX + 1] = {false};
    uint8_t ranks[UINT8_MAX + 1], rank = 0;

    for (int from = -1; (from = weft__cpu_list_next(used, from)) >= 0;)
        for (int to = -1; (to = weft__cpu_list_next(used, to)) >= 0;)
            seen[topology->node_ranks[from * limit + to]] |= from != to;
    for (int distance = 0; distance <= UINT8_MAX; distance++) {
        ranks[distance] = rank;
        rank += seen[distance] && rank < UINT8_MAX - WEFT__DISTANCE_REMOTE;
    }
    for (int i = 0; i < limit * limit; i++)
        topology->node_ranks[i] = ranks[topology->node_ranks[i]];
}

static int read_nodes(struct weft__topology *topology, const char *root, bool use_libnuma)
{
    struct weft__cpu_list online, memory = {{0}}, used = {{0}};
    size_t length, limit = 0;

    /* Asked of sysfs even with libnuma, which prints warnings when sysfs is missing. */
    take_list(&online, weft__text_load(&length, NODE_DIRECTORY "/online", root), &length);
    for (int node = -1; (node = weft__cpu_list_next(&online, node)) >= 0;)
        limit = (size_t)node + 1;
    if (!limit || limit > NODE_LIMIT)
        return 0;
    topology->node_limit = (unsigned)limit;
    topology->node_ranks = malloc(limit * limit);
    topology->memory_nodes = calloc(limit, sizeof *topology->memory_nodes);
    if (!topology->node_ranks || !topology->memory_nodes)
        return -ENOMEM;
    memset(topology->node_ranks, UNKNOWN_DISTANCE, limit * limit);

    for (unsigned i = 0; i < topology->cpu_count; i++)
        topology->cpus[i].node = -1;
    if (!use_libnuma || !read_libnuma_nodes(topology, &online, &memory))
        read_sysfs_nodes(topology, root, &online, &memory);
    for (unsigned i = 0; i < topology->cpu_count; i++) {
        /* One CPU without a node puts all the rest in doubt. */
        if (!weft__cpu_list_has(&online, topology->cpus[i].node)) {
            for (unsigned j = 0; j < topology->cpu_count; j++)
                topology->cpus[j].node = 0;
            topology->node_limit = 0;
            return 0;
        }
        weft__cpu_list_add(&used, topology->cpus[i].node);
    }
    choose_memory_nodes(topology, &memory);
    rank_distances(topology, &used);
    return 0;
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
    size_t length;

    if (!weft__cpu_list_count(allowed))
        take_list(allowed, weft__text_load(&length, CPU_DIRECTORY "/online", root), &length);
    if (!weft__cpu_list_count(allowed))
        weft__cpu_list_add(allowed, 0);
    *topology = (struct weft__topology){
        .cpus = calloc(weft__cpu_list_count(allowed), sizeof *topology->cpus),
    };
    if (!topology->cpus)
        return -ENOMEM;
    for (int id = -1; (id = weft__cpu_list_next(allowed, id)) >= 0;)
        topology->cpus[topology->cpu_count++] = read_cpu(root, id);
    if (read_nodes(topology, root, use_libnuma) < 0) {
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

static int set_affinity(const struct weft__cpu_list *mask)
{
    return sched_setaffinity(0, sizeof *mask, (const cpu_set_t *)mask) < 0 ? -errno : 0;
}

int weft__thread_pin(int cpu_id)
{
    struct weft__cpu_list mask = {{0}};

    weft__cpu_list_add(&mask, cpu_id);
    return set_affinity(&mask);
}

int weft__thread_unpin(const struct weft__topology *topology)
{
    struct weft__cpu_list mask = {{0}};

    for (unsigned i = 0; i < topology->cpu_count; i++)
        weft__cpu_list_add(&mask, topology->cpus[i].id);
    return set_affinity(&mask);
}
