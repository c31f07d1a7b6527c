/* The channel and mutex workloads. */
#include "workload.h"

enum {
    PRODUCERS = 4,
    QUEUE = 1024,
    LOCKERS = 8,
    YIELD_EVERY = 64
};

typedef WEFT_SENDER(uint64_t) sender;
typedef WEFT_RECEIVER(uint64_t) receiver;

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

WEFT_ASYNC(void, produce, ((sender, out), (uint64_t, next), (uint64_t, end)), ())
{
    WEFT_BEGIN;
    for (; self->next < self->end; self->next += PRODUCERS)
        MUST_AWAIT(weft_channel_send(self->out, self->next));
    WEFT_RETURN();
}

WEFT_ASYNC(uint64_t, consume, ((uint64_t, count)),
           (sender out; receiver in; uint64_t turn, value, sum;))
{
    WEFT_BEGIN;
    must(weft_channel_create(&self->out, &self->in, QUEUE));
    for (uint64_t first = 0; first < PRODUCERS; first++)
        must(weft_spawn(produce(self->out, first, self->count), NULL));
    for (self->sum = self->turn = 0; self->turn < self->count; self->turn++) {
        MUST_AWAIT(weft_channel_recv(self->in, &self->value));
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_mpsc, consume(run->count))

static weft_mutex mutex;
static uint64_t total;

WEFT_ASYNC(uint64_t, increment, ((uint64_t, turns)), (uint64_t turn;))
{
    WEFT_BEGIN;
    for (self->turn = 0; self->turn < self->turns; self->turn++) {
        MUST_AWAIT(weft_mutex_lock(&mutex));
        total++;
        if (self->turn % YIELD_EVERY == 0)
            WEFT_AWAIT(weft_yield());
        weft_mutex_unlock(&mutex);
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(uint64_t, contend, ((uint64_t, count)), (number_task tasks[LOCKERS];))
{
    WEFT_BEGIN;
    for (int i = 0; i < LOCKERS; i++)
        must(weft_spawn(increment(self->count / LOCKERS), &self->tasks[i]));
    WEFT_AWAIT(add_results(self->tasks, LOCKERS));
    WEFT_RETURN(total);
}

WORKLOAD(run_mutex, contend(run->count))
