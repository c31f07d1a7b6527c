/* Scenarios of channels, locks and events. */
#include "faults/scenarios/scenario.h"

#include <string.h>

struct message {
    uint64_t value;
    unsigned producer, number;
};

enum {
    QUEUES = 3, /* of no, some and any capacity */
    PRODUCERS = QUEUES,
};

struct exchange {
    WEFT_SENDER(struct message) senders[QUEUES];
    WEFT_RECEIVER(struct message) receivers[QUEUES];
    atomic_uint received;
};

WEFT_ASYNC(int, produce,
           ((struct exchange *, exchange), (unsigned, queue), (struct script, script)),
           (struct message message; bool is_held;))
{
    WEFT_BEGIN;
    self->is_held = false;
    WEFT_DEFER {
        if (self->is_held)
            redeem(self->message.value);
        weft_channel_release(&self->exchange->senders[self->queue]);
    }
    for (self->message.number = 1; self->message.number <= self->script.steps;
         self->message.number++) {
        self->message.value = mint(&self->script);
        self->message.producer = self->queue;
        self->is_held = true;
        INSIST(weft_channel_send(self->exchange->senders[self->queue], self->message));
        self->is_held = false;
    }
    WEFT_RETURN(0);
}

static void take(struct exchange *exchange, unsigned *latest, const struct message *message)
{
    CHECK(message->number > latest[message->producer]);
    latest[message->producer] = message->number;
    redeem(message->value);
    atomic_fetch_add_explicit(&exchange->received, 1, memory_order_relaxed);
}

/* Selects among the queues until one closes, then drains each in batches. */
WEFT_ASYNC(int, consume, ((struct exchange *, exchange), (struct script, script)),
           (struct message got[QUEUES]; int results[QUEUES], status;
            unsigned latest[PRODUCERS], queue;))
{
    struct exchange *exchange = self->exchange;

    WEFT_BEGIN;
    memset(self->latest, 0, sizeof self->latest);
    do {
#define RECEIVE(i) \
    WEFT_BRANCH(&self->results[i], weft_channel_recv(exchange->receivers[i], &self->got[i]))
        PERSIST(self->status, weft_select(RECEIVE(0), RECEIVE(1), RECEIVE(2)));
        REQUIRE(self->status);
        CHECK_EQ(__builtin_popcount((unsigned)self->status), 1);
        self->queue = (unsigned)__builtin_ctz((unsigned)self->status);
        if ((self->status = self->results[self->queue]) == 0)
            take(exchange, self->latest, &self->got[self->queue]);
    } while (self->status == 0);
    for (self->queue = 0; self->status == -EPIPE && self->queue < QUEUES; self->queue++) {
        do {
            PERSIST(self->status,
                    weft_channel_recv_many(exchange->receivers[self->queue], self->got, QUEUES));
            for (int i = 0; i < self->status; i++)
                take(exchange, self->latest, &self->got[i]);
        } while (self->status > 0);
    }
    WEFT_RETURN(self->status == -EPIPE ? 0 : self->status);
}

WEFT_ASYNC_DEFINE(int, queues, ((struct script, script)),
                  (struct exchange exchange; WEFT_SCOPE(void) team;))
{
    struct exchange *exchange = &self->exchange;

    WEFT_BEGIN;
    *exchange = (struct exchange){0};
    WEFT_DEFER {
        for (unsigned i = 0; i < QUEUES; i++) {
            weft_channel_release(&exchange->senders[i]);
            weft_channel_release(&exchange->receivers[i]);
        }
    }
    for (unsigned i = 0; i < QUEUES; i++) {
        size_t capacity = i == 2 ? WEFT_UNBOUNDED : i * (1 + roll(&self->script, 3));

        REQUIRE(weft_channel_create(&exchange->senders[i], &exchange->receivers[i], capacity,
                                    .drop = redeem_at));
    }
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < PRODUCERS; i++) {
        ENLIST(self->team, produce(exchange, i, offshoot(&self->script)));
        if (i > 0)
            ENLIST(self->team, consume(exchange, offshoot(&self->script)));
    }
    WEFT_TRY(weft_scope_join(self->team));
    CHECK_EQ(exchange->received, PRODUCERS * self->script.steps);
    WEFT_RETURN(0);
}

typedef WEFT_SENDER(unsigned) number_sender;
typedef WEFT_RECEIVER(unsigned) number_receiver;

enum audience {
    BROADCAST,
    SUBSCRIBED,
    WATCH,
    ONESHOT,
    AUDIENCES
};

WEFT_ASYNC(int, follow, ((number_receiver, news), (enum audience, kind), (struct script, script)),
           (unsigned latest, value, count; int status;))
{
    WEFT_BEGIN;
    self->latest = self->count = 0;
    do {
        PERSIST(self->status, weft_channel_recv(self->news, &self->value));
        if (self->status == 0) {
            CHECK(self->value > self->latest || (self->kind == WATCH && self->count == 0));
            self->latest = self->value;
            self->count++;
        }
    } while (self->status == 0 || self->status == -EOVERFLOW);
    if (self->status != -EPIPE)
        WEFT_RETURN(self->status);
    CHECK_EQ(self->latest, self->script.steps);
    if (self->kind < WATCH)
        CHECK_EQ(self->count + weft_broadcast_missed(self->news), self->script.steps);
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, broadcasts, ((struct script, script)),
                  (number_sender senders[AUDIENCES]; number_receiver receivers[AUDIENCES];
                   WEFT_SCOPE(void) team; unsigned value;))
{
    WEFT_BEGIN;
    memset(self->senders, 0, sizeof self->senders);
    memset(self->receivers, 0, sizeof self->receivers);
    WEFT_DEFER {
        for (unsigned i = 0; i < AUDIENCES; i++) {
            weft_channel_release(&self->senders[i]);
            weft_channel_release(&self->receivers[i]);
        }
    }
    REQUIRE(weft_broadcast_create(&self->senders[BROADCAST], &self->receivers[BROADCAST], 2));
    REQUIRE(weft_channel_subscribe(self->senders[BROADCAST], &self->receivers[SUBSCRIBED]));
    REQUIRE(weft_watch_create(&self->senders[WATCH], &self->receivers[WATCH], 0));
    REQUIRE(weft_oneshot_create(&self->senders[ONESHOT], &self->receivers[ONESHOT]));
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < AUDIENCES; i++)
        ENLIST(self->team, follow(self->receivers[i], i, offshoot(&self->script)));
    for (self->value = 1; self->value <= self->script.steps; self->value++) {
        WEFT_TRY(weft_channel_send(self->senders[BROADCAST], self->value));
        WEFT_TRY(weft_channel_send(self->senders[WATCH], self->value));
        if (roll(&self->script, 3) == 0)
            WEFT_TRY(weft_yield());
    }
    WEFT_TRY(weft_channel_send(self->senders[ONESHOT], self->script.steps));
    weft_channel_close(self->senders[BROADCAST]);
    weft_channel_close(self->senders[WATCH]);
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

enum {
    CONTENDERS = 3,
    PERMITS = 3
};

/* The plain fields let ThreadSanitizer judge the locks too. */
struct guarded {
    weft_mutex mutex;
    weft_rwlock rwlock;
    weft_semaphore semaphore;
    bool is_locked, is_written;
    atomic_uint permits_out;
};

WEFT_ASYNC(int, contend, ((struct guarded *, guarded), (struct script, script)),
           (unsigned step, permits;))
{
    struct guarded *guarded = self->guarded;

    WEFT_BEGIN;
    for (self->step = 0; self->step < self->script.steps; self->step += 4) {
        INSIST(weft_mutex_lock(&guarded->mutex));
        CHECK(!guarded->is_locked);
        guarded->is_locked = true;
        WEFT_AWAIT(weft_yield());
        guarded->is_locked = false;
        weft_mutex_unlock(&guarded->mutex);

        INSIST(weft_rwlock_read(&guarded->rwlock));
        WEFT_AWAIT(weft_yield());
        CHECK(!guarded->is_written);
        weft_rwlock_read_unlock(&guarded->rwlock);

        INSIST(weft_rwlock_write(&guarded->rwlock));
        CHECK(!guarded->is_written);
        guarded->is_written = true;
        WEFT_AWAIT(weft_yield());
        guarded->is_written = false;
        weft_rwlock_write_unlock(&guarded->rwlock);

        self->permits = 1 + roll(&self->script, PERMITS);
        INSIST(weft_semaphore_acquire(&guarded->semaphore, self->permits));
        CHECK(atomic_fetch_add(&guarded->permits_out, self->permits) + self->permits <= PERMITS);
        WEFT_AWAIT(weft_yield());
        guarded->permits_out -= self->permits;
        weft_semaphore_release(&guarded->semaphore, self->permits);
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, locks, ((struct script, script)),
                  (struct guarded guarded; WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    self->guarded = (struct guarded){0};
    weft_semaphore_release(&self->guarded.semaphore, PERMITS);
    WEFT_DEFER {
        CHECK_EQ(weft_mutex_try_lock(&self->guarded.mutex), 0);
        CHECK_EQ(weft_rwlock_try_write(&self->guarded.rwlock), 0);
        CHECK_EQ(weft_semaphore_available(&self->guarded.semaphore), PERMITS);
    }
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < CONTENDERS; i++)
        ENLIST(self->team, contend(&self->guarded, offshoot(&self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

struct meeting {
    weft_once once;
    weft_barrier barrier;
    weft_notify baton;
    weft_wait_group group;
    weft_token *dismissal;
    unsigned set_ups, turns;
    atomic_uint leaders;
};

WEFT_ASYNC(int, set_up, ((struct meeting *, meeting)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_yield());
    self->meeting->set_ups++;
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, attend, ((struct meeting *, meeting), (struct script, script)),
           (unsigned step; int status;))
{
    struct meeting *meeting = self->meeting;

    WEFT_BEGIN;
    INSIST(weft_once_run(&meeting->once, set_up(meeting)));
    CHECK_EQ(meeting->set_ups, 1);
    for (self->step = 0; self->step <= self->script.steps / 8; self->step++) {
        INSIST(weft_notified(&meeting->baton));
        meeting->turns++;
        weft_notify_one(&meeting->baton);
        /* No time-out: arrivals that keep being taken back might never meet. */
        WEFT_TRY(self->status, weft_barrier_arrive(&meeting->barrier));
        meeting->leaders += (unsigned)self->status;
    }
    weft_wait_group_done(&meeting->group);
    INSIST(weft_token_cancelled(meeting->dismissal));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, events, ((struct script, script)),
                  (struct meeting meeting; WEFT_SCOPE(void) team; int joined, gathered, mask;))
{
    struct meeting *meeting = &self->meeting;

    WEFT_BEGIN;
    *meeting = (struct meeting){0};
    CHECK_EQ(weft_barrier_init(&meeting->barrier, CONTENDERS), 0);
    weft_wait_group_add(&meeting->group, CONTENDERS);
    weft_notify_one(&meeting->baton);
    REQUIRE(weft_token_create(&meeting->dismissal, NULL));
    WEFT_DEFER {
        weft_token_release(meeting->dismissal);
    }
    OPEN_TEAM(self->team);
    for (unsigned i = 0; i < CONTENDERS; i++)
        ENLIST(self->team, attend(meeting, offshoot(&self->script)));
    /* The team ends first only by failing. */
    WEFT_TRY(self->mask,
             weft_select(WEFT_BRANCH(&self->joined, weft_scope_join(self->team)),
                         WEFT_BRANCH(&self->gathered, weft_wait_group_join(&meeting->group))));
    REQUIRE(self->mask & 1 ? self->joined : self->gathered);
    CHECK_EQ(meeting->leaders, self->script.steps / 8 + 1);
    CHECK_EQ(meeting->turns, CONTENDERS * meeting->leaders);
    weft_token_cancel(meeting->dismissal);
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}
