/* The workloads that contend for locks. */
#include "workload.h"

enum {
    LOCKERS = 8,
    YIELD_EVERY = 64,
    CLIENTS = 32,
    ACCOUNTS = 4
};

static weft_mutex mutex;
static weft_semaphore permit;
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

/* A semaphore serves in order of arrival, so with one permit it is a fair lock. */
WEFT_ASYNC(uint64_t, increment_in_turn, ((uint64_t, turns)), (uint64_t turn;))
{
    WEFT_BEGIN;
    for (self->turn = 0; self->turn < self->turns; self->turn++) {
        MUST_AWAIT(weft_semaphore_acquire(&permit, 1));
        total++;
        if (self->turn % YIELD_EVERY == 0)
            WEFT_AWAIT(weft_yield());
        weft_semaphore_release(&permit, 1);
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(uint64_t, contend, ((uint64_t, count), (bool, is_fair)), (number_task tasks[LOCKERS];))
{
    WEFT_BEGIN;
    weft_semaphore_release(&permit, 1);
    for (int i = 0; i < LOCKERS; i++)
        must(self->is_fair ? weft_spawn(increment_in_turn(self->count / LOCKERS), &self->tasks[i])
                           : weft_spawn(increment(self->count / LOCKERS), &self->tasks[i]));
    WEFT_AWAIT(add_results(self->tasks, LOCKERS));
    WEFT_RETURN(total);
}

WORKLOAD(run_mutex, contend(run->count, false))
WORKLOAD(run_mutex_fair, contend(run->count, true))

static struct account {
    _Alignas(64) weft_mutex mutex;
    uint64_t balance;
} accounts[ACCOUNTS];

WEFT_ASYNC(uint64_t, deposit, ((uint64_t, next), (uint64_t, end)),
           (struct account * account; uint64_t amount;))
{
    WEFT_BEGIN;
    for (; self->next < self->end; self->next += CLIENTS) {
        self->amount = work(self->next, 4);
        self->account = &accounts[self->amount % ACCOUNTS];
        MUST_AWAIT(weft_mutex_lock(&self->account->mutex));
        self->account->balance += work(self->amount, 1);
        if (self->next % 7 == 0)
            WEFT_AWAIT(weft_yield());
        weft_mutex_unlock(&self->account->mutex);
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(uint64_t, keep_accounts, ((uint64_t, count)),
           (number_task tasks[CLIENTS]; uint64_t sum;))
{
    WEFT_BEGIN;
    for (uint64_t i = 0; i < CLIENTS; i++)
        must(weft_spawn(deposit(i, self->count), &self->tasks[i]));
    WEFT_AWAIT(self->sum, add_results(self->tasks, CLIENTS));
    for (int i = 0; i < ACCOUNTS; i++)
        self->sum += accounts[i].balance;
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_accounts, keep_accounts(run->count))

static weft_rwlock cache_lock;

WEFT_ASYNC(uint64_t, use_cache, ((uint64_t, next), (uint64_t, end)), (uint64_t sum;))
{
    WEFT_BEGIN;
    for (self->sum = 0; self->next < self->end; self->next += CLIENTS) {
        self->sum += work(self->next, 1);
        if (self->next % 61 == 0) {
            MUST_AWAIT(weft_rwlock_write(&cache_lock));
            WEFT_AWAIT(weft_yield());
            self->sum += work(self->next, 3);
            weft_rwlock_write_unlock(&cache_lock);
        } else {
            MUST_AWAIT(weft_rwlock_read(&cache_lock));
            self->sum += work(self->next, 3);
            weft_rwlock_read_unlock(&cache_lock);
        }
    }
    WEFT_RETURN(self->sum);
}

CROWD_WORKLOAD(run_cache, CLIENTS, use_cache)
