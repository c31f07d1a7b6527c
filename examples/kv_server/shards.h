/* The store: one shard of the keys for each worker, used only by tasks that are pinned there. */
#pragma once

#include "operation.h"

/* Operations that go to the shards together. Those on one key keep their order. Zero is empty. */
struct batch {
    struct operation *operations;
    size_t count, capacity;
    bool is_out_of_memory;
};

/* Returns 0 or a negative errno. shards_free is due either way, after the runtime has gone. */
int shards_start(weft_runtime *runtime);
void shards_free(void);

/* Applies every operation, even if it is cancelled, unless memory runs out. */
async void shards_apply(struct batch *batch);

/* Takes over the operation's value. Without memory, it marks the batch. */
void batch_add(struct batch *batch, struct operation operation);

/* Releases what the operations own, and empties it. */
void batch_clear(struct batch *batch);
