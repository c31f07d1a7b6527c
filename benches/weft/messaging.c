/* The channel workloads. */
#include "workload.h"

#include <stdatomic.h>

enum {
    PRODUCERS = 4,
    QUEUE = 1024,
    SOURCES = 3,
    SOURCE_QUEUE = 4,
    SUBSCRIBERS = 1000,
    HISTORY = 16
};

WEFT_ASYNC(void, pong, ((receiver, in), (sender, out)), (uint64_t value;))
{
    WEFT_BEGIN;
    for (;;) {
        int status;

        WEFT_AWAIT(status, weft_channel_recv(self->in, &self->value));
        if (status < 0)
            WEFT_RETURN();
        MUST_AWAIT(weft_channel_send(self->out, self->value + 1));
    }
}

WEFT_ASYNC(uint64_t, ping, ((uint64_t, count)), (sender out; receiver in; uint64_t turn, value;))
{
    WEFT_BEGIN;
    {
        sender back;
        receiver there;

        must(weft_channel_create(&self->out, &there, 1));
        must(weft_channel_create(&back, &self->in, 1));
        must(weft_spawn(pong(there, back), NULL));
    }
    for (self->value = self->turn = 0; self->turn < self->count; self->turn++) {
        MUST_AWAIT(weft_channel_send(self->out, self->value));
        MUST_AWAIT(weft_channel_recv(self->in, &self->value));
    }
    WEFT_RETURN(self->value);
}

WORKLOAD(run_ping_pong, ping(run->count))

WEFT_ASYNC(uint64_t, consume, ((uint64_t, count)), (sender out; receiver in; uint64_t sum;))
{
    WEFT_BEGIN;
    must(weft_channel_create(&self->out, &self->in, QUEUE));
    for (uint64_t first = 0; first < PRODUCERS; first++)
        must(weft_spawn(produce(self->out, first, PRODUCERS, self->count), NULL));
    WEFT_AWAIT(self->sum, add_received(self->in, self->count));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_mpsc, consume(run->count))

WEFT_ASYNC(uint64_t, merge, ((uint64_t, count)),
           (receiver in[SOURCES]; uint64_t values[SOURCES], received, sum; int ready;))
{
    WEFT_BEGIN;
    for (uint64_t first = 0; first < SOURCES; first++) {
        sender out;

        must(weft_channel_create(&out, &self->in[first], SOURCE_QUEUE));
        must(weft_spawn(produce(out, first, SOURCES, self->count), NULL));
    }
    for (self->sum = self->received = 0; self->received < self->count;) {
        WEFT_AWAIT(self->ready,
                   weft_select(WEFT_BRANCH(NULL, weft_channel_recv(self->in[0], &self->values[0])),
                               WEFT_BRANCH(NULL, weft_channel_recv(self->in[1], &self->values[1])),
                               WEFT_BRANCH(NULL, weft_channel_recv(self->in[2], &self->values[2])),
                               WEFT_BRANCH(NULL, weft_sleep(WEFT_MS(100)))));
        must(self->ready);
        for (int i = 0; i < SOURCES; i++) {
            if (self->ready & 1 << i) {
                self->sum += self->values[i];
                self->received++;
            }
        }
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_select, merge(run->count))

static atomic_uint_fast64_t deliveries;

/* The last subscriber to finish with a message tells the publisher, so that nobody lags. */
WEFT_ASYNC(uint64_t, subscribe, ((receiver, in), (sender, done), (uint64_t, count)),
           (uint64_t turn, value, sum;))
{
    WEFT_BEGIN;
    for (self->sum = self->turn = 0; self->turn < self->count; self->turn++) {
        MUST_AWAIT(weft_channel_recv(self->in, &self->value));
        self->sum += work(self->value, 1);
        if (++deliveries % SUBSCRIBERS == 0)
            MUST_AWAIT(weft_channel_send(self->done, 0));
    }
    WEFT_RETURN(self->sum);
}

WEFT_ASYNC(uint64_t, publish, ((uint64_t, count)),
           (sender out, done; receiver all_done; number_task tasks[SUBSCRIBERS];
            uint64_t turn, ignored, sum;))
{
    WEFT_BEGIN;
    must(weft_broadcast_create(&self->out, NULL, HISTORY));
    must(weft_channel_create(&self->done, &self->all_done, 1));
    for (int i = 0; i < SUBSCRIBERS; i++) {
        receiver in;

        must(weft_channel_subscribe(self->out, &in));
        must(weft_spawn(subscribe(in, self->done, self->count), &self->tasks[i]));
    }
    for (self->turn = 0; self->turn < self->count; self->turn++) {
        MUST_AWAIT(weft_channel_send(self->out, self->turn));
        MUST_AWAIT(weft_channel_recv(self->all_done, &self->ignored));
    }
    WEFT_AWAIT(self->sum, add_results(self->tasks, SUBSCRIBERS));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_broadcast, publish(run->count))
