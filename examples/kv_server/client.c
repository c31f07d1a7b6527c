/* A connection's loop: read requests, take them to the shards in a batch, and reply in order. */
#include "client.h"

enum {
    BATCH_SIZE = 256
};

void add_for_each(struct client *client, enum action action, struct blob *keys,
                  WEFT_SENDER(struct delivery) listener)
{
    for (; keys; keys = keys->next)
        ADD(client, .action = action, .key = blob_text(keys), .listener = listener);
}

void add_delivery(struct client *client, const char *start, struct delivery delivery)
{
    ADD(client, .reply = REPLY_LINE, .line = start);
    ADD(client, .reply = REPLY_STRING, .value = delivery.key);
    ADD(client, .reply = REPLY_STRING, .value = delivery.value);
}

/* A subscriber waits for input and for messages. */
WEFT_ASYNC(int, read_or_listen, ((struct client *, client)),
           (struct delivery messages[64]; int mask, status, count;))
{
    struct client *client = self->client;

    WEFT_BEGIN;
    WEFT_TRY(self->mask,
             weft_select(WEFT_BRANCH(&self->status, read_more(client)),
                         WEFT_BRANCH(&self->count, weft_channel_recv_many(client->messages,
                                                                          self->messages, 64))));
    for (int i = 0; (self->mask & 2) && i < self->count; i++)
        add_delivery(client, "*3\r\n$7\r\nmessage", self->messages[i]);
    if ((self->mask & 1) && self->status < 0)
        WEFT_RETURN(self->status);
    WEFT_RETURN((self->mask & 2) && self->count < 0 ? self->count : 0);
}

/* Fills the batch from the input. Says whether it stopped for want of more. */
static bool plan_requests(struct client *client)
{
    static _Thread_local struct request request; /* large, and not kept across an await */

    while (client->batch.count < BATCH_SIZE && !client->pop_keys && !client->is_leaving) {
        if (client->parsed == client->input.length)
            return true;
        switch (parse_request(client->input.data + client->parsed,
                              client->input.length - client->parsed, &request)) {
        case PARSE_INCOMPLETE:
            return true;
        case PARSE_MALFORMED:
            ADD(client, .reply = REPLY_LINE, .line = request.error);
            client->is_leaving = true;
            break;
        case PARSE_COMPLETE:
            client->parsed += request.length;
            if (request.count > 0)
                plan_command(client, &request);
            break;
        }
    }
    return false;
}

/* Closing with input unread would reset the connection, and might lose the last reply. */
WEFT_ASYNC(int, discard_input, ((struct client *, client)), ())
{
    WEFT_BEGIN;
    weft_socket_shutdown(self->client->socket, SHUT_WR);
    for (;;) {
        self->client->parsed = self->client->input.length;
        WEFT_TRY(read_more(self->client));
    }
}

WEFT_ASYNC_DEFINE(int, serve_client, ((weft_socket, socket)),
                  (struct client client; bool needs_input;))
{
    struct client *client = &self->client;

    WEFT_BEGIN;
    *client = (struct client){.socket = self->socket};
    WEFT_DEFER {
        batch_clear(&client->batch);
        add_for_each(client, UNSUBSCRIBE, client->subscriptions, client->publisher);
        WEFT_AWAIT(shards_apply(&client->batch));
        weft_channel_release(&client->publisher);
        weft_channel_release(&client->messages);
        blob_release_list(client->subscriptions);
        blob_release_list(client->pop_keys);
        free(client->batch.operations);
        free(client->input.data);
        free(client->output.data);
    }
    while (!client->is_leaving) {
        self->needs_input = plan_requests(client);
        WEFT_TRY(answer(client));
        /* Messages that crossed the last UNSUBSCRIBE are not wanted. */
        if (!client->subscriptions) {
            weft_channel_release(&client->publisher);
            weft_channel_release(&client->messages);
        }
        if (client->pop_keys)
            WEFT_TRY(wait_and_pop(client));
        else if (self->needs_input && client->subscriptions)
            WEFT_TRY(read_or_listen(client));
        else if (self->needs_input)
            WEFT_TRY(read_more(client));
    }
    WEFT_AWAIT(weft_timeout(WEFT_SECONDS(1), discard_input(client)));
    WEFT_RETURN(0);
}
