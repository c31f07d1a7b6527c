/* The workloads that handle one request at a time, with help from children or an actor. */
#include "workload.h"

enum {
    MOST_CHILDREN = 8,
    ANY_WORKER = -1
};

/* A job costs `base` units of work, and up to six times `step` more. */
struct cost {
    uint64_t base, step;
};

static uint64_t units_for(struct cost cost, uint64_t job)
{
    return cost.base + job % 7 * cost.step;
}

WEFT_ASYNC(void, serve, ((receiver, jobs), (sender, replies), (struct cost, cost)),
           (uint64_t value;))
{
    WEFT_BEGIN;
    for (;;) {
        MUST_AWAIT(weft_channel_recv(self->jobs, &self->value));
        self->value += work(self->value, units_for(self->cost, self->value));
        MUST_AWAIT(weft_channel_send(self->replies, self->value));
    }
}

struct actor {
    sender jobs;
    receiver replies;
};

static struct actor start_actor(struct cost cost, int worker)
{
    struct actor actor;
    receiver jobs;
    sender replies;

    must(weft_channel_create(&actor.jobs, &jobs, 1));
    must(weft_channel_create(&replies, &actor.replies, 1));
    must(worker == ANY_WORKER
             ? weft_spawn(serve(jobs, replies, cost), NULL)
             : weft_spawn_to(weft_runtime_current(), worker, serve(jobs, replies, cost), NULL));
    return actor;
}

struct fanout {
    uint64_t round_trips, children;
    uint64_t least_units, range;
};

WEFT_ASYNC(uint64_t, fan_out, ((struct fanout, shape), (uint64_t, count)),
           (struct actor actor; number_task children[MOST_CHILDREN];
            uint64_t request, trip, value, sum;))
{
    WEFT_BEGIN;
    self->actor = start_actor((struct cost){0}, ANY_WORKER);
    for (self->sum = self->request = 0; self->request < self->count; self->request++) {
        for (self->trip = 0; self->trip < self->shape.round_trips; self->trip++) {
            MUST_AWAIT(weft_channel_send(self->actor.jobs, self->trip));
            MUST_AWAIT(weft_channel_recv(self->actor.replies, &self->value));
            self->sum += self->value;
        }
        for (uint64_t i = 0; i < self->shape.children; i++) {
            uint64_t units = self->shape.least_units + (self->request + 3 * i) % self->shape.range;

            must(weft_spawn(compute(self->request + i, units), &self->children[i]));
        }
        WEFT_AWAIT(self->value, add_results(self->children, self->shape.children));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

static const struct fanout plain = {.children = 8, .least_units = 20, .range = 21};
static const struct fanout mixed = {
    .round_trips = 100, .children = 4, .least_units = 100, .range = 101};

WORKLOAD(run_fanout, fan_out(plain, run->count))
WORKLOAD(run_fanout_mixed, fan_out(mixed, run->count))

static const struct cost long_job = {.base = 200, .step = 100};

WEFT_ASYNC(uint64_t, overlap, ((uint64_t, count)), (struct actor actor; uint64_t job, value, sum;))
{
    WEFT_BEGIN;
    self->actor = start_actor(long_job, ANY_WORKER);
    for (self->sum = self->job = 0; self->job < self->count; self->job++) {
        MUST_AWAIT(weft_channel_send(self->actor.jobs, self->job));
        self->sum += work(self->job + 1, units_for(long_job, self->job));
        MUST_AWAIT(weft_channel_recv(self->actor.replies, &self->value));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_overlap, overlap(run->count))

WEFT_ASYNC(uint64_t, ask_other_shard, ((uint64_t, units), (uint64_t, count)),
           (struct actor actor; uint64_t job, value, sum;))
{
    WEFT_BEGIN;
    self->actor = start_actor((struct cost){.base = self->units}, 1);
    for (self->sum = self->job = 0; self->job < self->count; self->job++) {
        MUST_AWAIT(weft_channel_send(self->actor.jobs, self->job));
        MUST_AWAIT(weft_channel_recv(self->actor.replies, &self->value));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

PINNED_WORKLOAD(run_shards, ask_other_shard(0, run->count))
PINNED_WORKLOAD(run_shards_40us, ask_other_shard(40, run->count))
