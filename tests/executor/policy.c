/* The scheduling choices, on a made-up machine and from fixed seeds. */
#include "executor/policy/placement.h"
#include "executor/policy/resizing.h"
#include "executor/policy/turns.h"

#include <criterion/criterion.h>
#include <string.h>

#define WORKERS 8
#define PEERS (WORKERS - 1)
#define TRIALS 8000
#define ABSENT WEFT__LOAD_ABSENT

/* Workers 0 to 3 are on node 1, 4 and 5 on the far node 0, 6 and 7 on the near node 2. */
static struct weft__cpu cpus[WORKERS] = {
    {0, 0, 0, 1}, {1, 1, 1, 1}, {2, 2, 0, 1}, {3, 0, 0, 1},
    {4, 4, 4, 0}, {5, 5, 4, 0}, {6, 6, 6, 2}, {7, 7, 6, 2},
};
static uint8_t ranks[] = {0, 1, 1, 1, 0, 0, 1, 0, 0};
static const struct weft__topology topology = {
    .cpu_count = WORKERS, .cpus = cpus, .node_limit = 3, .node_ranks = ranks};

static struct weft__peer peers[PEERS];
static struct weft__random generator;
static unsigned chosen[WORKERS];

static void list_peers(void)
{
    cr_assert_eq(weft__policy_list_peers(&topology, 0, WORKERS, peers), PEERS);
}

TestSuite(policy, .init = list_peers);

static unsigned read_load(void *context, unsigned worker)
{
    return ((unsigned *)context)[worker];
}

static int place(bool outside, unsigned *values)
{
    struct weft__loads loads = {read_load, values};

    return outside ? weft__policy_place_from_outside(WORKERS, loads, &generator)
                   : weft__policy_place(0, peers, PEERS, loads, &generator);
}

static void tally(bool outside, unsigned *values)
{
    memset(chosen, 0, sizeof chosen);
    for (int trial = 0; trial < TRIALS; trial++) {
        int worker = place(outside, values);

        if (worker < 0 || worker >= WORKERS)
            cr_assert_fail("chose worker %d", worker);
        chosen[worker]++;
    }
}

Test(policy, peers_are_listed_nearest_first)
{
    static const struct weft__peer expected[] = {{3, 0}, {2, 1}, {1, 2}, {6, 3},
                                                 {7, 3}, {4, 4}, {5, 4}};

    for (int i = 0; i < PEERS; i++) {
        cr_assert_eq(peers[i].worker, expected[i].worker);
        cr_assert_eq(peers[i].distance, expected[i].distance);
    }
}

Test(policy, workers_beyond_the_cpus_share_them)
{
    struct weft__peer many[WORKERS + 1];

    cr_assert_eq(weft__policy_list_peers(&topology, WORKERS + 1, WORKERS + 2, many), WORKERS + 1);
    cr_assert_eq(many[0].worker, 1);
    cr_assert_eq(many[0].distance, WEFT__DISTANCE_CORE);
}

Test(policy, a_lone_worker_places_on_itself_and_has_no_victims)
{
    struct weft__victims victims;
    struct weft__loads loads = {read_load, (unsigned[]){1000}};

    cr_assert_eq(weft__policy_list_peers(NULL, 0, 1, peers), 0);
    cr_assert_eq(weft__policy_place(0, peers, 0, loads, &generator), 0);
    weft__victims_start(&victims, peers, 0);
    cr_assert_null(weft__victims_next(&victims, &generator));
}

Test(policy, the_two_choices_differ_so_the_heaviest_is_never_chosen)
{
    tally(true, (unsigned[]){1, 1, 1, 9, 1, 1, 1, 1});
    cr_assert_eq(chosen[3], 0);
    tally(true, (unsigned[]){ABSENT, 9, ABSENT, ABSENT, ABSENT, ABSENT, 8, ABSENT});
    cr_assert_eq(chosen[6], TRIALS);
}

Test(policy, gaps_among_the_workers_favour_nobody)
{
    tally(true, (unsigned[]){1, 1, 1, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT});
    cr_assert_eq(chosen[0] + chosen[1] + chosen[2], TRIALS);
    for (int worker = 0; worker < 3; worker++)
        cr_assert_gt(chosen[worker], TRIALS * 3 / 10);
}

Test(policy, placement_fails_only_when_no_worker_runs)
{
    unsigned values[] = {ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};

    cr_assert_eq(place(true, values), -1);
    cr_assert_eq(place(false, values), -1);
    values[5] = ABSENT - 1;
    cr_assert_eq(place(true, values), 5);
    cr_assert_eq(place(false, values), 5);
}

Test(policy, placement_leaves_the_node_only_for_a_much_lighter_worker)
{
    tally(false, (unsigned[]){1, 1, 1, 1, 0, 0, 0, 0});
    cr_assert_eq(chosen[0] + chosen[1] + chosen[2] + chosen[3], TRIALS);
    cr_assert_gt(chosen[0], TRIALS / 5);
    tally(false, (unsigned[]){50, 50, 50, 50, 50, 50, ABSENT, 50});
    cr_assert_eq(chosen[0] + chosen[1] + chosen[2] + chosen[3], TRIALS);
    tally(false, (unsigned[]){50, 50, 50, 50, 9, 9, 9, 9});
    cr_assert_eq(chosen[4] + chosen[5] + chosen[6] + chosen[7], TRIALS);
}

Test(policy, a_round_visits_each_peer_once_nearest_first_from_random_starts)
{
    unsigned orders = 0;

    for (int round = 0; round < 64; round++) {
        struct weft__victims victims;
        unsigned seen = 0, count = 0, position[WORKERS] = {0};

        weft__victims_start(&victims, peers, PEERS);
        for (const struct weft__peer *peer; (peer = weft__victims_next(&victims, &generator));) {
            cr_assert_eq(peer->distance, peers[count].distance);
            seen |= 1u << peer->worker;
            position[peer->worker] = count++;
        }
        cr_assert_eq(count, PEERS);
        cr_assert_eq(seen, 0xfe);
        orders |= 1u << (2 * (position[6] < position[7]) + (position[4] < position[5]));
    }
    cr_assert_eq(orders, 0xf);
}

Test(policy, a_thief_takes_half_nearby_and_crosses_nodes_only_for_a_large_batch)
{
    cr_assert_eq(weft__policy_steal_count(0, WEFT__DISTANCE_CORE), 0);
    cr_assert_eq(weft__policy_steal_count(1, WEFT__DISTANCE_NODE), 1);
    cr_assert_eq(weft__policy_steal_count(9, WEFT__DISTANCE_CACHE), 5);
    cr_assert_eq(weft__policy_steal_count(UINT_MAX, WEFT__DISTANCE_CACHE), WEFT__STEAL_MAX);
    cr_assert_eq(weft__policy_steal_count(2, WEFT__DISTANCE_REMOTE), 0);
    cr_assert_eq(weft__policy_steal_count(100, UINT8_MAX), 75);
}

Test(policy, the_budget_settles_on_batches_of_under_half_a_millisecond)
{
    for (int64_t task_ns = 4000; task_ns < 400000; task_ns *= 3) {
        unsigned budget = WEFT__FIRST_BATCH_SIZE;

        for (int batch = 0; batch < 4; batch++) {
            budget = weft__policy_next_batch_size(budget, budget, budget * task_ns,
                                                  weft__policy_slice(false));
            cr_assert_leq(budget * task_ns, 500000);
        }
        cr_assert_geq(budget * task_ns, 200000);
    }
}

Test(policy, the_budget_stays_in_bounds_and_grows_only_after_full_batches)
{
    cr_assert_eq(weft__policy_next_batch_size(64, 1, INT64_MAX / 256, weft__policy_slice(false)),
                 1);
    cr_assert_eq(weft__policy_next_batch_size(1, 1, 100, weft__policy_slice(false)), 2);
    cr_assert_eq(weft__policy_next_batch_size(100, 100, 0, weft__policy_slice(false)),
                 WEFT__MAX_BATCH_SIZE);
    cr_assert_eq(weft__policy_next_batch_size(16, 3, 100, weft__policy_slice(false)), 16);
    cr_assert_eq(weft__policy_next_batch_size(16, 0, 1000000, weft__policy_slice(false)), 16);
}

/* Returns how many samples it took to decide, or 0 for no change. */
static int samples_until(enum weft__resize expected, struct weft__demand demand)
{
    struct weft__resizer resizer = {.minimum = 2, .maximum = 4};

    for (int sample = 1; sample < 1000; sample++) {
        enum weft__resize decision = weft__policy_resize(&resizer, demand);

        if (decision != WEFT__RESIZE_KEEP) {
            cr_assert_eq(decision, expected);
            return sample;
        }
    }
    return 0;
}

Test(policy, workers_are_added_sooner_than_they_are_retired)
{
    int grow = samples_until(WEFT__RESIZE_GROW, (struct weft__demand){3, 0, 50});

    cr_assert_gt(grow, 1);
    cr_assert_gt(samples_until(WEFT__RESIZE_SHRINK, (struct weft__demand){3, 1, 0}), 4 * grow);
}

Test(policy, resizing_keeps_within_its_bounds_and_returns_to_them_at_once)
{
    cr_assert_eq(samples_until(WEFT__RESIZE_KEEP, (struct weft__demand){4, 0, 50}), 0);
    cr_assert_eq(samples_until(WEFT__RESIZE_KEEP, (struct weft__demand){2, 2, 0}), 0);
    cr_assert_eq(samples_until(WEFT__RESIZE_GROW, (struct weft__demand){1, 1, 0}), 1);
    cr_assert_eq(samples_until(WEFT__RESIZE_SHRINK, (struct weft__demand){5, 0, 50}), 1);
}

Test(policy, flickering_demand_changes_nothing)
{
    struct weft__resizer resizer = {.minimum = 1, .maximum = 8};

    for (unsigned sample = 0; sample < 200; sample++) {
        struct weft__demand demand = {4, sample % 2, sample % 2 ? 0 : 50};

        cr_assert_eq(weft__policy_resize(&resizer, demand), WEFT__RESIZE_KEEP);
    }
}

Test(policy, a_worker_that_is_behind_takes_fewer_events_than_it_can_serve_but_never_none)
{
    for (unsigned ran = 1; ran <= WEFT__MAX_BATCH_SIZE; ran++) {
        cr_assert_eq(weft__policy_event_limit(ran, 0), UINT_MAX);
        cr_assert_gt(weft__policy_event_limit(ran, 1000), 0);
        /* A few long polls, as of tasks that compute in slices, must not hold input back. */
        cr_assert(ran < 32 ? weft__policy_event_limit(ran, 1000) == UINT_MAX
                           : 2 * weft__policy_event_limit(ran, 1000) < ran);
    }
}
