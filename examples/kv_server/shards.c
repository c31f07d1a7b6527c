/* The shards' tasks, and taking batches to them.
 *
 * A table is only ever touched on its own worker and between awaits, so it needs no lock. A
 * connection that happens to run there uses it directly; any other lends its batch to the owner. */
#include "shards.h"

#define SWEEP_PERIOD WEFT_MS(100)

struct errand {
    struct batch *batch;
    weft_wait_group *finished;
};

struct shard {
    WEFT_SENDER(struct errand) errands;
    WEFT_RECEIVER(struct errand) inbox;
    _Alignas(64) struct table table;
};

static struct shard *shards;
static unsigned shard_count;
static weft_wait_group users;

static void apply_share(struct shard *shard, unsigned number, struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct operation *operation = &batch->operations[i];

        if (operation->action != NOTHING && operation->shard == number)
            operation_apply(operation, &shard->table);
    }
}

WEFT_ASYNC(void, run_errands, ((struct shard *, shard), (unsigned, number)),
           (struct errand errands[32]; weft_time next_sweep; int taken;))
{
    struct shard *shard = self->shard;

    WEFT_BEGIN;
    self->next_sweep = 0;
    do {
        if (weft_now() >= self->next_sweep) {
            table_sweep(&shard->table);
            self->next_sweep = weft_after(SWEEP_PERIOD);
        }
        WEFT_AWAIT(self->taken,
                   weft_deadline(self->next_sweep,
                                 weft_channel_recv_many(shard->inbox, self->errands, 32)));
        for (int i = 0; i < self->taken; i++) {
            apply_share(shard, self->number, self->errands[i].batch);
            weft_wait_group_done(self->errands[i].finished);
        }
    } while (self->taken != -ECANCELED);
    WEFT_RETURN();
}

WEFT_ASYNC(void, own_shard, ((struct shard *, shard), (unsigned, number)), (int mask;))
{
    WEFT_BEGIN;
    /* A shutdown cancels the connections too, and their clean-up sections send errands. */
    WEFT_DEFER {
        do
            WEFT_AWAIT(self->mask,
                       weft_select(WEFT_BRANCH(NULL, run_errands(self->shard, self->number)),
                                   WEFT_BRANCH(NULL, weft_wait_group_join(&users))));
        while (self->mask < 0);
    }
    WEFT_AWAIT(run_errands(self->shard, self->number));
    WEFT_RETURN();
}

int shards_start(weft_runtime *runtime)
{
    unsigned count = weft_worker_count(runtime);
    int status = 0;

    seed_hash();
    if (!(shards = aligned_alloc(_Alignof(struct shard), count * sizeof *shards)))
        return -ENOMEM;
    for (; shard_count < count && status == 0; shard_count++) {
        struct shard *shard = &shards[shard_count];

        *shard = (struct shard){0};
        /* Each connection has at most one errand here. */
        status = weft_channel_create(&shard->errands, &shard->inbox, WEFT_UNBOUNDED);
        if (status == 0)
            status = weft_spawn_to(runtime, shard_count, own_shard(shard, shard_count), NULL);
    }
    return status;
}

void shards_free(void)
{
    for (unsigned i = 0; i < shard_count; i++) {
        weft_channel_release(&shards[i].errands);
        weft_channel_release(&shards[i].inbox);
        table_destroy(&shards[i].table);
    }
    free(shards);
}

void shards_enter(void)
{
    weft_wait_group_add(&users, 1);
}

void shards_leave(void)
{
    weft_wait_group_done(&users);
}

/* Says whether any other shard has been asked. */
static bool share_out(struct batch *batch, weft_wait_group *finished)
{
    unsigned own = (unsigned)weft_worker_number();
    bool is_needed[1024], has_asked = false; /* a runtime has no more workers than that */

    memset(is_needed, 0, shard_count);
    for (size_t i = 0; i < batch->count; i++) {
        struct operation *operation = &batch->operations[i];

        if (operation->action != NOTHING) {
            operation->hash = hash_key(operation->key);
            operation->shard = (unsigned)((operation->hash >> 32) * shard_count >> 32);
            is_needed[operation->shard] = true;
        }
    }
    for (unsigned i = 0; i < shard_count; i++) {
        if (i == own || !is_needed[i])
            continue;
        has_asked = true;
        weft_wait_group_add(finished, 1);
        if (weft_channel_try_send(shards[i].errands, (struct errand){batch, finished}) < 0) {
            batch->is_out_of_memory = true;
            weft_wait_group_done(finished);
        }
    }
    if (own < shard_count)
        apply_share(&shards[own], own, batch);
    return has_asked;
}

WEFT_ASYNC_DEFINE(void, shards_apply, ((struct batch *, batch)),
                  (weft_wait_group finished; int status;))
{
    WEFT_BEGIN;
    self->finished = (weft_wait_group){0};
    if (!share_out(self->batch, &self->finished))
        WEFT_RETURN();
    /* The shards have borrowed the batch, so nothing may cut this wait short. */
    WEFT_DEFER {
        do
            WEFT_AWAIT(self->status, weft_wait_group_join(&self->finished));
        while (self->status < 0);
    }
    WEFT_RETURN();
}

void batch_add(struct batch *batch, struct operation operation)
{
    if (batch->count == batch->capacity) {
        size_t capacity = batch->capacity ? 2 * batch->capacity : 4;
        struct operation *grown = realloc(batch->operations, capacity * sizeof *grown);

        if (!grown) {
            blob_release_list(operation.value);
            batch->is_out_of_memory = true;
            return;
        }
        batch->operations = grown;
        batch->capacity = capacity;
    }
    batch->operations[batch->count++] = operation;
}

void batch_clear(struct batch *batch)
{
    while (batch->count > 0)
        blob_release_list(batch->operations[--batch->count].value);
}
