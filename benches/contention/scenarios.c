/* The scenarios use only the public API. Their own accesses are not counted, and since a simulated
 * thread gives way only inside the runtime or while it computes, they need no atomics. */
#include "scenarios.h"

#include "base/random.h"
#include "machine.h"

#include <err.h>
#include <string.h>
#include <weft/weft.h>

enum {
    BATCH = 16,
    MAILBOX = 256,
};

typedef WEFT_HANDLE(void) task;

static weft_runtime *runtime;
static unsigned workers;
static uint64_t done;
static struct weft__random dice;

uint64_t scenario_progress(void)
{
    return done;
}

static void must(int status)
{
    if (status < 0)
        errx(1, "%s", strerror(-status));
}

#define MUST_AWAIT(call)           \
    do {                           \
        int status_;               \
        WEFT_AWAIT(status_, call); \
        must(status_);             \
    } while (0)

/* Starts a pinned task on each worker, from that worker's own memory. Tasks from one heap lie side
 * by side, and the lines that neighbours share would drown the operation's own count. */
#define ON_EVERY_WORKER(name, call)                                               \
    WEFT_ASYNC(void, name##_here, ((unsigned, worker)), ())                       \
    {                                                                             \
        WEFT_BEGIN;                                                               \
        must(weft_spawn_local(call, NULL));                                       \
        WEFT_RETURN();                                                            \
    }                                                                             \
    static void name(void)                                                        \
    {                                                                             \
        for (unsigned worker = 0; worker < workers; worker++)                     \
            must(weft_spawn_to(runtime, (int)worker, name##_here(worker), NULL)); \
    }

/* Takes from a half to one and a half times `mean`, so that threads do not march in step. */
static void compute(weft_time mean)
{
    machine_compute(mean / 2 + weft__random_below(&dice, (unsigned)mean));
}

static unsigned other_than(unsigned worker)
{
    return (worker + 1 + weft__random_below(&dice, workers - 1)) % workers;
}

WEFT_ASYNC(void, work, ((weft_time, duration)), ())
{
    WEFT_BEGIN;
    compute(self->duration);
    WEFT_RETURN();
}

WEFT_ASYNC(void, spawn_batches, ((bool, places)), (task children[BATCH]; unsigned i;))
{
    WEFT_BEGIN;
    for (;;) {
        for (unsigned i = 0; i < BATCH; i++)
            must(self->places ? weft_spawn_pinned(runtime, work(WEFT_US(2)), &self->children[i])
                              : weft_spawn(work(WEFT_US(2)), &self->children[i]));
        for (self->i = 0; self->i < BATCH; self->i++, done++)
            MUST_AWAIT(weft_join(&self->children[self->i], NULL));
    }
}

ON_EVERY_WORKER(start_spawn, spawn_batches(false))

ON_EVERY_WORKER(start_place, spawn_batches(true))

static void *spawn_from_outside(void *unused)
{
    for (task children[BATCH];;) {
        for (unsigned i = 0; i < BATCH; i++)
            must(weft_runtime_spawn(runtime, work(WEFT_US(2)), &children[i]));
        for (unsigned i = 0; i < BATCH; i++, done++)
            must(weft_join_wait(&children[i], NULL, WEFT_FOREVER));
    }
    return unused;
}

static void start_outside(void)
{
    for (unsigned i = 0; i < (workers + 3) / 4; i++)
        machine_start(spawn_from_outside, NULL);
}

static struct {
    weft_waker *waker;
    unsigned tokens;
} stations[MOST_WORKERS];

/* Works on each token that it is given, and passes it to another worker. */
WEFT_ASYNC(void, relay, ((unsigned, worker), (weft_time, duration)), ())
{
    WEFT_BEGIN;
    stations[self->worker].waker = weft_waker_current();
    for (;; done++) {
        while (stations[self->worker].tokens == 0)
            WEFT_SUSPEND();
        stations[self->worker].tokens--;
        compute(self->duration);

        unsigned next = other_than(self->worker);

        stations[next].tokens++;
        weft_waker_wake(stations[next].waker);
    }
}

WEFT_ASYNC(void, stay_busy, (), ())
{
    WEFT_BEGIN;
    for (;;) {
        compute(WEFT_US(10));
        WEFT_AWAIT(weft_yield());
    }
}

ON_EVERY_WORKER(start_quick_relays, relay(self->worker, WEFT_US(2)))
ON_EVERY_WORKER(start_slow_relays, relay(self->worker, WEFT_US(100)))
ON_EVERY_WORKER(keep_workers_busy, stay_busy())

static void deal_tokens(void)
{
    for (unsigned worker = 0; worker < workers; worker += 4)
        stations[worker].tokens = 1;
}

static void start_wake(void)
{
    deal_tokens();
    start_quick_relays();
    keep_workers_busy();
}

static void start_park(void)
{
    deal_tokens();
    start_slow_relays();
}

static struct {
    task ended[MAILBOX];
    unsigned count;
} mailboxes[MOST_WORKERS];

/* Posts tasks that have ended to random workers, and frees those that it is sent. */
WEFT_ASYNC(void, trade_tasks, ((unsigned, worker)), ())
{
    WEFT_BEGIN;
    for (;;) {
        for (unsigned i = 0; i < BATCH; i++) {
            unsigned to = other_than(self->worker);
            task ended;

            must(weft_spawn_eager(work(WEFT_US(1)), &ended));
            if (mailboxes[to].count < MAILBOX)
                mailboxes[to].ended[mailboxes[to].count++] = ended;
            else
                weft_detach(&ended);
        }
        for (; mailboxes[self->worker].count > 0; done++) {
            task ended = mailboxes[self->worker].ended[--mailboxes[self->worker].count];

            weft_detach(&ended);
        }
        WEFT_AWAIT(weft_yield());
    }
}

ON_EVERY_WORKER(start_free, trade_tasks(self->worker))

WEFT_BLOCKING(void, block, ())
{
    compute(WEFT_US(100));
}

WEFT_ASYNC(void, offload_jobs, (), ())
{
    WEFT_BEGIN;
    for (;; done++) {
        MUST_AWAIT(weft_offload(block(), NULL));
        compute(WEFT_US(100));
    }
}

ON_EVERY_WORKER(start_offload, offload_jobs())

/* Is stuck for an eighth of the time, with tasks behind it, and busy with short polls otherwise. */
WEFT_ASYNC(void, get_stuck, (), (task children[4]; unsigned i;))
{
    WEFT_BEGIN;
    for (self->i = weft__random_below(&dice, 200);; self->i = 200, done++) {
        for (; self->i > 0; self->i--) {
            compute(WEFT_US(140));
            WEFT_AWAIT(weft_yield());
        }
        for (unsigned i = 0; i < 4; i++)
            must(weft_spawn(work(WEFT_US(20)), &self->children[i]));
        compute(WEFT_MS(4));
        for (; self->i < 4; self->i++)
            MUST_AWAIT(weft_join(&self->children[self->i], NULL));
    }
}

ON_EVERY_WORKER(start_rescue, get_stuck())

WEFT_ASYNC(void, serve, (), ())
{
    WEFT_BEGIN;
    compute(WEFT_US(1) * workers);
    done++;
    WEFT_RETURN();
}

/* One task spawns at a fixed rate, so its children take longer as the workers grow in number, and
 * keep a third of them busy. */
WEFT_ASYNC(void, accept_connections, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    for (;;) {
        must(weft_scope_place(self->scope, serve()));
        compute(WEFT_US(2));
        WEFT_AWAIT(weft_yield());
    }
}

static void start_scope(void)
{
    must(weft_spawn_to(runtime, 0, accept_connections(), NULL));
}

const struct scenario scenarios[] = {
    {"spawn", start_spawn, 512},    {"place", start_place, 64},
    {"outside", start_outside, 64}, {"wake", start_wake, 20},
    {"park", start_park, 20},       {"free", start_free, 4000},
    {"offload", start_offload, 20}, {"rescue", start_rescue, 4},
    {"scope", start_scope, 20},     {0},
};

void scenario_start(const struct scenario *scenario, weft_runtime *on)
{
    runtime = on;
    workers = weft_worker_count(on);
    scenario->start();
}
