/* The workloads that pass a stream of items through stages that compute. */
#include "workload.h"

enum {
    STAGES = 4
};

WEFT_ASYNC(uint64_t, serial, ((uint64_t, count)), (uint64_t sum;))
{
    WEFT_BEGIN;
    self->sum = 0;
    for (uint64_t i = 0; i < self->count; i++)
        self->sum += work(i, 10);
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_serial, serial(run->count))

WEFT_ASYNC(void, stage, ((receiver, in), (sender, out), (uint64_t, units)), (uint64_t value;))
{
    WEFT_BEGIN;
    for (;;) {
        MUST_AWAIT(weft_channel_recv(self->in, &self->value));
        self->value = work(self->value, self->units);
        MUST_AWAIT(weft_channel_send(self->out, self->value));
    }
}

struct pipeline {
    uint64_t units[STAGES];
    size_t capacity;
};

/* Gives the receiving end of the last stage. */
static receiver start_pipeline(const struct pipeline *shape, uint64_t count)
{
    sender out;
    receiver last;

    must(weft_channel_create(&out, &last, shape->capacity));
    must(weft_spawn(produce(out, 0, 1, count), NULL));
    for (int i = 0; i < STAGES; i++) {
        receiver in = last;

        must(weft_channel_create(&out, &last, shape->capacity));
        must(weft_spawn(stage(in, out, shape->units[i]), NULL));
    }
    return last;
}

WEFT_ASYNC(uint64_t, drain_pipeline, ((const struct pipeline *, shape), (uint64_t, count)),
           (receiver last; uint64_t sum;))
{
    WEFT_BEGIN;
    self->last = start_pipeline(self->shape, self->count);
    WEFT_AWAIT(self->sum, add_received(self->last, self->count));
    WEFT_RETURN(self->sum);
}

static const struct pipeline heavy = {{2, 12, 18, 8}, 16}, light = {{2, 3, 2, 3}, 4};

WORKLOAD(run_pipeline, drain_pipeline(&heavy, run->count))
WORKLOAD(run_pipeline_light, drain_pipeline(&light, run->count))
