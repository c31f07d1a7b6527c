/* Reading the workers' loads for policy/placement.h, which has the rules. */
#include "executor/placement.h"

/* Placement by load chooses a stuck worker only if the other candidate is stuck too. */
#define STUCK_LOAD (1U << 30)

static unsigned read_load(void *context, unsigned number)
{
    const struct weft__worker *worker = ((const struct weft__registry *)context)->workers[number];

    if (weft__service_status(&worker->service) != WEFT__SERVING)
        return WEFT__LOAD_ABSENT;
    if (weft__load(&worker->is_stuck, RELAXED))
        return STUCK_LOAD;

    int64_t load =
        weft__load(&worker->load, RELAXED) + weft__load(&worker->remote_arrivals, RELAXED);
    return load < 0 ? 0 : load >= STUCK_LOAD ? STUCK_LOAD - 1 : (unsigned)load;
}

static int place_round_robin(struct weft__registry *registry, struct weft__worker *own)
{
    uint64_t turn =
        own ? own->next_in_turn++ : weft__fetch_add(&registry->outside_turn, 1, RELAXED);
    unsigned number = (unsigned)(turn % weft__load(&registry->slots_used, RELAXED));

    return read_load(registry, number) == WEFT__LOAD_ABSENT ? -1 : (int)number;
}

static int place_by_load(struct weft__registry *registry, struct weft__worker *own)
{
    static __thread struct weft__random outsider __attribute__((tls_model("initial-exec")));
    struct weft__loads loads = {read_load, registry};

    if (own && !weft__is_spare(own)) {
        weft__worker_update_peers(own);
        return weft__policy_place(own->number, own->peers, own->peer_count, loads,
                                  &own->context.random);
    }
    if (weft__unlikely(outsider.state == 0))
        weft__random_seed(&outsider, (uintptr_t)&outsider + weft__stripe());
    return weft__policy_place_from_outside(weft__load(&registry->slots_used, RELAXED), loads,
                                           &outsider);
}

struct weft__worker *weft__place(struct weft__registry *registry, struct weft__worker *own)
{
    bool by_load = registry->options.policy == WEFT_POLICY_HYBRID ||
                   registry->options.policy == WEFT_POLICY_PLACEMENT;

    if (registry->options.max_workers == 1 &&
        weft__service_status(&registry->workers[0]->service) == WEFT__SERVING)
        return registry->workers[0];
    /* Some worker always serves, but a choice can miss it while others come and go. */
    for (;;) {
        int number = by_load ? place_by_load(registry, own) : place_round_robin(registry, own);

        if (number >= 0)
            return registry->workers[number];
    }
}

struct weft__worker *weft__place_stealable_from_outside(struct weft__registry *registry)
{
    static __thread unsigned previous __attribute__((tls_model("initial-exec")));

    if (registry->options.policy == WEFT_POLICY_HYBRID &&
        previous < registry->options.max_workers && weft__is_awake(registry, previous) &&
        weft__policy_stays_with_worker(
            weft__idle_cpus(registry), read_load(registry, previous),
            weft__load(&registry->workers[previous]->long_backlog, RELAXED)))
        return registry->workers[previous];

    struct weft__worker *chosen = weft__place(registry, NULL);

    previous = chosen->number;
    return chosen;
}
