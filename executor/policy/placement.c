/* The rules of placement and of choosing victims, and their constants. */
#include "executor/policy/placement.h"

#include "base/hints.h"

/* A task is placed on another NUMA node only if the load there is lower by this much. */
#define SPILL_MARGIN 4
/* After this many random draws of empty slots, placement scans every slot for a running worker. */
#define DRAW_ATTEMPTS 4

/* A search checks at most this many peers, and fewer at any one distance. Otherwise near peers
 * would use up the round, and a thief would never see a burst farther away. */
#define CHECKS_IN_ROUND 6
#define CHECKS_AT_ONE_DISTANCE 2

/* The backlog worth crossing to the nearest node for, and what each farther step adds. */
#define REMOTE_BACKLOG 4
#define REMOTE_BACKLOG_STEP 2
#define REMOTE_BACKLOG_MAX 16

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static uint8_t worker_distance(const struct weft__topology *topology, unsigned a, unsigned b)
{
    if (!topology)
        return WEFT__DISTANCE_CACHE;
    return (uint8_t)weft__topology_distance(topology, a % topology->cpu_count,
                                            b % topology->cpu_count);
}

unsigned weft__policy_list_peers(const struct weft__topology *topology, unsigned self,
                                 unsigned worker_count, struct weft__peer *peers)
{
    unsigned starts[UINT8_MAX + 2] = {0};

    /* A counting sort, since qsort may allocate. */
    for (unsigned worker = 0; worker < worker_count; worker++)
        starts[worker_distance(topology, self, worker) + 1] += worker != self;
    for (unsigned distance = 0; distance <= UINT8_MAX; distance++)
        starts[distance + 1] += starts[distance];
    for (unsigned worker = 0; worker < worker_count; worker++) {
        uint8_t distance = worker_distance(topology, self, worker);

        if (worker != self)
            peers[starts[distance]++] = (struct weft__peer){(uint16_t)worker, distance};
    }
    return starts[UINT8_MAX + 1];
}

static unsigned count_within(const struct weft__peer *peers, unsigned count, unsigned distance)
{
    unsigned low = 0, high = count;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (peers[middle].distance <= distance)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Workers to choose among: some peers, then `range_count` consecutive numbers. */
struct pool {
    const struct weft__peer *peers;
    unsigned peer_count, range_first, range_count;
    struct weft__loads loads;
};

struct choice {
    int worker;
    unsigned load, position;
};

static const struct choice NOBODY = {-1, WEFT__LOAD_ABSENT, UINT_MAX};

WEFT__INLINE struct choice look_at(const struct pool *pool, unsigned position)
{
    unsigned worker = position < pool->peer_count ? pool->peers[position].worker
                                                  : pool->range_first + position - pool->peer_count;

    return (struct choice){(int)worker, pool->loads.read(pool->loads.context, worker), position};
}

/* Draws uniformly among the running workers, by reservoir sampling. Stepping from an empty slot to
 * the next running worker would favour the one that follows a gap. */
static struct choice draw_from_sparse(const struct pool *pool, unsigned taken,
                                      struct weft__random *random)
{
    struct choice choice = NOBODY;
    unsigned running = 0;

    for (unsigned position = 0; position < pool->peer_count + pool->range_count; position++) {
        struct choice candidate = position == taken ? NOBODY : look_at(pool, position);

        if (candidate.load != WEFT__LOAD_ABSENT && weft__random_below(random, ++running) == 0)
            choice = candidate;
    }
    return choice;
}

/* Any running worker but the one at position `taken`, each as likely as the next. */
WEFT__INLINE struct choice draw(const struct pool *pool, unsigned taken,
                                struct weft__random *random)
{
    unsigned count = pool->peer_count + pool->range_count - (taken != NOBODY.position);

    for (unsigned attempt = 0; count && attempt < DRAW_ATTEMPTS; attempt++) {
        unsigned position = weft__random_below(random, count);
        struct choice choice = look_at(pool, position + (position >= taken));

        if (choice.load != WEFT__LOAD_ABSENT)
            return choice;
    }
    return draw_from_sparse(pool, taken, random);
}

WEFT__INLINE struct choice lighter_of_two(const struct pool *pool, struct weft__random *random)
{
    struct choice first = draw(pool, NOBODY.position, random);

    /* Nothing beats an empty queue, so leave the second worker's cache line alone. */
    if (first.worker < 0 || first.load == 0)
        return first;
    struct choice second = draw(pool, first.position, random);

    return second.load < first.load ? second : first;
}

int weft__policy_place(unsigned self, const struct weft__peer *peers, unsigned peer_count,
                       struct weft__loads loads, struct weft__random *random)
{
    unsigned near_count = count_within(peers, peer_count, WEFT__DISTANCE_NODE);
    struct choice near = lighter_of_two(&(struct pool){peers, near_count, self, 1, loads}, random);

    if (near.load < SPILL_MARGIN || near_count == peer_count)
        return near.worker;
    struct choice far = lighter_of_two(
        &(struct pool){peers + near_count, peer_count - near_count, 0, 0, loads}, random);

    return near.worker < 0 || far.load <= near.load - SPILL_MARGIN ? far.worker : near.worker;
}

int weft__policy_place_from_outside(unsigned worker_count, struct weft__loads loads,
                                    struct weft__random *random)
{
    return lighter_of_two(&(struct pool){NULL, 0, 0, worker_count, loads}, random).worker;
}

void weft__victims_start(struct weft__victims *victims, const struct weft__peer *peers,
                         unsigned peer_count)
{
    *victims = (struct weft__victims){.peers = peers, .peer_count = peer_count};
}

const struct weft__peer *weft__victims_next(struct weft__victims *victims,
                                            struct weft__random *random)
{
    if (!victims->left) {
        if (victims->end == victims->peer_count)
            return NULL;
        victims->checks_before = victims->checks;
        victims->begin = victims->end;
        victims->end = count_within(victims->peers, victims->peer_count,
                                    victims->peers[victims->begin].distance);
        victims->left = victims->end - victims->begin;
        victims->cursor = victims->begin + weft__random_below(random, victims->left);
    }
    const struct weft__peer *victim = &victims->peers[victims->cursor];

    if (++victims->cursor == victims->end)
        victims->cursor = victims->begin;
    victims->left--;
    return victim;
}

void weft__victims_count_check(struct weft__victims *victims)
{
    if (++victims->checks == CHECKS_IN_ROUND)
        victims->end = victims->peer_count;
    else if (victims->end == victims->peer_count ||
             victims->checks - victims->checks_before < CHECKS_AT_ONE_DISTANCE)
        return;
    victims->left = 0;
}

unsigned weft__policy_steal_count(unsigned backlog, unsigned distance)
{
    if (distance >= WEFT__DISTANCE_REMOTE) {
        unsigned steps = distance - WEFT__DISTANCE_REMOTE;

        if (backlog < smaller(REMOTE_BACKLOG + steps * REMOTE_BACKLOG_STEP, REMOTE_BACKLOG_MAX))
            return 0;
        /* A remote thief takes three quarters. Its idle neighbours can then steal from it, and need
         * not cross nodes themselves. */
        return smaller(backlog - backlog / 4, WEFT__STEAL_MAX);
    }
    /* Rounded up, so that a lone task behind a long poll can be taken. */
    return smaller(backlog - backlog / 2, WEFT__STEAL_MAX);
}
