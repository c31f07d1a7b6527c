/* Choosing the wake-ups to sample, and timing them until their polls. */
#include "executor/wake_sampling.h"

#include "executor/trace.h"

static struct weft__delay_probe *probe_for(struct weft__registry *registry,
                                           const struct weft__task *task)
{
    struct weft__random hash = {(uintptr_t)task};

    return &registry->delay_probes[weft__random_below(&hash, WEFT__DELAY_PROBES)];
}

static void begin_sample(struct weft__registry *registry, struct weft__task *task)
{
    struct weft__delay_probe *probe = probe_for(registry, task);
    struct weft__task *none = NULL;

    /* A test runtime takes no samples, since the INTERRUPTED bit could change a replay. The
     * compare-and-swap pairs with the store that freed the probe. */
    if (registry->shared.has_virtual_time ||
        !weft__cas(&probe->task, &none, task, ACQUIRE, RELAXED))
        return;
    probe->since = weft__clock();
    weft__state_wake(&task->state, WEFT__INTERRUPTED);
}

static unsigned bucket_for(int64_t delay)
{
    unsigned bucket = 0;

    while (bucket < WEFT_HISTOGRAM_BUCKETS - 1 && delay > WEFT_US(1) << bucket)
        bucket++;
    return bucket;
}

void weft__schedule_interrupted(struct weft__task *task)
{
    struct weft__context *here = weft__worker_context();

    if (!here)
        return;

    struct weft__worker *worker = weft__worker_of(here);
    struct weft__delay_probe *probe = probe_for(worker->registry, task);

    if (weft__load(&probe->task, RELAXED) != task)
        return;

    int64_t delay = weft__clock() - probe->since;
    /* Pairs with the compare-and-swap in begin_sample. */
    weft__store(&probe->task, NULL, RELEASE);
    weft__count(&worker->delays.buckets[bucket_for(delay)], 1);
    weft__count(&worker->delays.sum, (uint64_t)delay);
}

void weft__sample_wake(struct weft__worker *own, struct weft__task *task)
{
    struct weft__registry *registry = own->registry;

    if (weft__is_tracing(registry)) {
        weft__trace_wake(registry, own->number, task);
        own->wakes_until_sample = 0;
        if (weft__random_below(&own->sampling, WEFT__WAKES_PER_SAMPLE) != 0)
            return;
    } else {
        /* The gap is random, since a fixed one could fall in step with a periodic load. */
        own->wakes_until_sample =
            (int)weft__random_below(&own->sampling, 2 * WEFT__WAKES_PER_SAMPLE);
    }
    begin_sample(registry, task);
}

void weft__sample_delivery(struct weft__worker *own, struct weft__worker *to,
                           struct weft__task *task)
{
    struct weft__registry *registry = to->registry;

    if (own) {
        if (--own->wakes_until_sample < 0 || weft__is_tracing(registry))
            weft__sample_wake(own, task);
        return;
    }

    /* Threads that race here draw the same number, which does no harm. */
    struct weft__random random = {weft__load(&to->outside_sampling, RELAXED)};
    bool is_sampled = weft__random_below(&random, WEFT__WAKES_PER_SAMPLE) == 0;

    weft__store(&to->outside_sampling, random.state, RELAXED);
    if (weft__is_tracing(registry))
        weft__trace_wake(registry, registry->slot_count, task);
    if (is_sampled)
        begin_sample(registry, task);
}
