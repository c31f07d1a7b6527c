/* BLPOP. Each key's shard gets the sender of one oneshot channel, so only one can give an element.
 * The element goes back to its list unless the reply has been sent. */
#include "client.h"

#include <poll.h>

/* Keeps what the client sends meanwhile, and ends only with an error. */
WEFT_ASYNC(int, read_until_gone, ((struct client *, client)), ())
{
    WEFT_BEGIN;
    for (;;)
        WEFT_TRY(read_more(self->client));
}

/* The kernel may know before a read has told us. */
static bool has_hung_up(struct client *client)
{
    struct pollfd query = {.fd = weft_descriptor(client->socket), .events = POLLRDHUP};

    return poll(&query, 1, 0) > 0;
}

WEFT_ASYNC_DEFINE(int, wait_and_pop, ((struct client *, client)),
                  (WEFT_SENDER(struct delivery) sender; WEFT_RECEIVER(struct delivery) receiver;
                   struct delivery taken; struct blob * key; const char *reply; int status;))
{
    struct client *client = self->client;
    struct delivery *taken = &self->taken;

    WEFT_BEGIN;
    if (weft_oneshot_create(&self->sender, &self->receiver) < 0)
        WEFT_RETURN(-ENOMEM);
    *taken = (struct delivery){0};
    WEFT_DEFER {
        weft_channel_close(self->receiver);
        weft_channel_try_recv(self->receiver, taken);
        batch_clear(&client->batch);
        add_for_each(client, STOP_POPPING, client->pop_keys, self->sender);
        if (taken->value)
            ADD(client, .action = PUSH_FRONT, .key = blob_text(taken->key), .value = taken->value);
        WEFT_AWAIT(shards_apply(&client->batch));
        batch_clear(&client->batch);
        blob_release(taken->key);
        blob_release_list(client->pop_keys);
        client->pop_keys = NULL;
        weft_channel_release(&self->sender);
        weft_channel_release(&self->receiver);
    }

    /* One key at a time, since the first that has an element must win. */
    self->reply = NULL;
    for (self->key = client->pop_keys;
         self->key && !self->reply && !weft_channel_is_closed(self->sender);
         self->key = self->key->next) {
        ADD(client, .action = START_POPPING, .key = blob_text(self->key), .listener = self->sender);
        WEFT_AWAIT(shards_apply(&client->batch));
        if (client->batch.is_out_of_memory)
            WEFT_RETURN(-ENOMEM);
        self->reply = client->batch.operations[0].line;
        batch_clear(&client->batch);
    }
    if (!self->reply && !weft_channel_is_closed(self->sender)) {
        self->status = 0;
        WEFT_AWAIT(weft_deadline(client->pop_deadline,
                                 weft_select(WEFT_BRANCH(NULL, weft_channel_closed(self->receiver)),
                                             WEFT_BRANCH(&self->status, read_until_gone(client)))));
        if ((self->status != -ECANCELED && self->status != -ETIMEDOUT) || weft_cancelled())
            WEFT_RETURN(-EPIPE);
    }

    weft_channel_close(self->receiver);
    if (has_hung_up(client))
        WEFT_RETURN(-EPIPE);
    if (weft_channel_try_recv(self->receiver, taken) == 0)
        add_delivery(client, "*2",
                     (struct delivery){blob_retain(taken->key), blob_retain(taken->value)});
    else
        ADD(client, .reply = REPLY_LINE, .line = self->reply ? self->reply : "*-1");
    WEFT_TRY(answer(client));
    blob_release(taken->value);
    taken->value = NULL;
    WEFT_RETURN(0);
}
