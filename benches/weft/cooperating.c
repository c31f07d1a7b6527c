/* The workloads in which a team of tasks shares out one job. */
#include "workload.h"

#include <stdatomic.h>

enum {
    QUEUE = 64,
    CONSUMERS = 8,
    MAPPERS = 16,
    REDUCERS = 4,
    CLIENTS = 64,
    CELLS = 8,
    IN_FLIGHT = 16
};

WEFT_ASYNC(void, consume_jobs, ((receiver, jobs), (sender, results)), (uint64_t value;))
{
    WEFT_BEGIN;
    for (;;) {
        MUST_AWAIT(weft_channel_recv(self->jobs, &self->value));
        self->value = work(self->value, 8);
        MUST_AWAIT(weft_channel_send(self->results, self->value));
    }
}

WEFT_ASYNC(uint64_t, send_bursts, ((uint64_t, count)),
           (sender jobs; receiver results; uint64_t burst, size, part, sum;))
{
    WEFT_BEGIN;
    {
        receiver jobs;
        sender results;

        must(weft_channel_create(&self->jobs, &jobs, QUEUE));
        must(weft_channel_create(&results, &self->results, QUEUE));
        for (int i = 0; i < CONSUMERS; i++)
            must(weft_spawn(consume_jobs(jobs, results), NULL));
    }
    for (self->sum = self->burst = 0; self->burst < self->count; self->burst++) {
        self->sum += work(self->burst, 100);
        self->size = 1 + self->burst * 37 % QUEUE;
        WEFT_AWAIT(produce(self->jobs, self->burst, 1, self->burst + self->size));
        WEFT_AWAIT(self->part, add_received(self->results, self->size));
        self->sum += self->part;
    }
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_bursts, send_bursts(run->count))

static sender to_reducers[REDUCERS];

WEFT_ASYNC(uint64_t, map, ((uint64_t, next), (uint64_t, end)), (uint64_t key;))
{
    WEFT_BEGIN;
    for (; self->next < self->end; self->next += MAPPERS) {
        self->key = work(self->next, 1 + self->next % 4);
        MUST_AWAIT(weft_channel_send(to_reducers[self->key % REDUCERS], self->key));
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(uint64_t, reduce, ((receiver, in)), (uint64_t key, sum; int status;))
{
    WEFT_BEGIN;
    for (self->sum = 0;; self->sum += work(self->key, 1)) {
        WEFT_AWAIT(self->status, weft_channel_recv(self->in, &self->key));
        if (self->status == -EPIPE)
            WEFT_RETURN(self->sum);
        must(self->status);
    }
}

WEFT_ASYNC(uint64_t, map_reduce, ((uint64_t, count)),
           (number_task mappers[MAPPERS], reducers[REDUCERS]; uint64_t sum;))
{
    WEFT_BEGIN;
    for (int i = 0; i < REDUCERS; i++) {
        receiver in;

        must(weft_channel_create(&to_reducers[i], &in, QUEUE));
        must(weft_spawn(reduce(in), &self->reducers[i]));
    }
    for (uint64_t i = 0; i < MAPPERS; i++)
        must(weft_spawn(map(i, self->count), &self->mappers[i]));
    WEFT_AWAIT(add_results(self->mappers, MAPPERS));
    for (int i = 0; i < REDUCERS; i++)
        weft_channel_release(&to_reducers[i]);
    WEFT_AWAIT(self->sum, add_results(self->reducers, REDUCERS));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_map_reduce, map_reduce(run->count))

struct request {
    uint64_t value;
    sender reply;
};

typedef WEFT_SENDER(struct request) request_sender;
typedef WEFT_RECEIVER(struct request) request_receiver;

WEFT_ASYNC(void, answer_requests, ((request_receiver, in)), (struct request request;))
{
    WEFT_BEGIN;
    for (;;) {
        MUST_AWAIT(weft_channel_recv(self->in, &self->request));
        must(weft_channel_try_send(self->request.reply, work(self->request.value, 2)));
        weft_channel_release(&self->request.reply);
    }
}

WEFT_ASYNC(uint64_t, make_requests, ((request_sender, out), (uint64_t, next), (uint64_t, end)),
           (struct request request; receiver reply; uint64_t value, sum;))
{
    WEFT_BEGIN;
    for (self->sum = 0; self->next < self->end; self->next += CLIENTS) {
        self->request.value = work(self->next, 4);
        must(weft_oneshot_create(&self->request.reply, &self->reply));
        MUST_AWAIT(weft_channel_send(self->out, self->request));
        MUST_AWAIT(weft_channel_recv(self->reply, &self->value));
        weft_channel_release(&self->reply);
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

WEFT_ASYNC(uint64_t, fan_in, ((uint64_t, count)), (number_task clients[CLIENTS]; uint64_t sum;))
{
    WEFT_BEGIN;
    {
        request_sender out;
        request_receiver in;

        must(weft_channel_create(&out, &in, QUEUE));
        must(weft_spawn(answer_requests(in), NULL));
        for (uint64_t i = 0; i < CLIENTS; i++)
            must(weft_spawn(make_requests(out, i, self->count), &self->clients[i]));
    }
    WEFT_AWAIT(self->sum, add_results(self->clients, CLIENTS));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_fan_in, fan_in(run->count))

/* The channels into one cell of the ring, from the cells before and after it. */
static struct cell {
    sender from_before, from_after;
    receiver before, after;
} cells[CELLS];

WEFT_ASYNC(uint64_t, relax, ((uint64_t, cell), (uint64_t, steps)),
           (uint64_t step, value, before, after;))
{
    WEFT_BEGIN;
    self->value = self->cell;
    for (self->step = 0; self->step < self->steps; self->step++) {
        self->value = work(self->value, 10 + (self->cell + self->step) % CELLS * 2);
        MUST_AWAIT(weft_channel_send(cells[(self->cell + 1) % CELLS].from_before, self->value));
        MUST_AWAIT(
            weft_channel_send(cells[(self->cell + CELLS - 1) % CELLS].from_after, self->value));
        MUST_AWAIT(weft_channel_recv(cells[self->cell].before, &self->before));
        MUST_AWAIT(weft_channel_recv(cells[self->cell].after, &self->after));
        self->value += self->before + self->after;
    }
    WEFT_RETURN(self->value);
}

WEFT_ASYNC(uint64_t, stencil, ((uint64_t, steps)), (number_task tasks[CELLS]; uint64_t sum;))
{
    WEFT_BEGIN;
    for (int i = 0; i < CELLS; i++) {
        must(weft_channel_create(&cells[i].from_before, &cells[i].before, 2));
        must(weft_channel_create(&cells[i].from_after, &cells[i].after, 2));
    }
    for (uint64_t i = 0; i < CELLS; i++)
        must(weft_spawn(relax(i, self->steps), &self->tasks[i]));
    WEFT_AWAIT(self->sum, add_results(self->tasks, CELLS));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_stencil, stencil(run->count))

static weft_semaphore permits;
static atomic_uint_fast64_t crawled;

WEFT_ASYNC(void, visit, ((uint64_t, page)), ())
{
    WEFT_BEGIN;
    crawled += work(self->page, self->page % 50 == 0 ? 500 : 10);
    weft_semaphore_release(&permits, 1);
    WEFT_RETURN();
}

WEFT_ASYNC(uint64_t, crawl, ((uint64_t, count)), (uint64_t page;))
{
    WEFT_BEGIN;
    weft_semaphore_release(&permits, IN_FLIGHT);
    for (self->page = 0; self->page < self->count; self->page++) {
        MUST_AWAIT(weft_semaphore_acquire(&permits, 1));
        must(weft_spawn(visit(self->page), NULL));
    }
    MUST_AWAIT(weft_semaphore_acquire(&permits, IN_FLIGHT));
    WEFT_RETURN(crawled);
}

WORKLOAD(run_crawl, crawl(run->count))
