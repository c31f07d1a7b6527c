/* A connection's loop: read requests, take them to the shards in a batch, and reply in order. */
#include "client.h"

#include <poll.h>

enum {
    READ_SIZE = 4096,
    WRITE_SIZE = 64 * 1024, /* also the most that an idle connection keeps in a buffer */
    BATCH_SIZE = 256,
    LONGEST_NUMBER_LINE = sizeof ":-9223372036854775808\r\n",
};

static bool reserve(struct bytes *bytes, size_t room)
{
    if (bytes->capacity - bytes->length >= room)
        return true;

    size_t capacity = 2 * bytes->length + room;
    char *grown = realloc(bytes->data, capacity);
    if (grown)
        *bytes = (struct bytes){grown, bytes->length, capacity};
    return grown;
}

static void empty(struct bytes *bytes)
{
    bytes->length = 0;
    if (bytes->capacity > WRITE_SIZE) {
        free(bytes->data);
        *bytes = (struct bytes){0};
    }
}

static void write_line(struct bytes *output, const char *text, size_t length)
{
    memcpy(output->data + output->length, text, length);
    output->length += length;
    output->data[output->length++] = '\r';
    output->data[output->length++] = '\n';
}

static void write_number(struct bytes *output, char type, int64_t number)
{
    char text[LONGEST_NUMBER_LINE], *end = text + sizeof text, *start = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    if (number < 0)
        *--start = '-';
    *--start = type;
    write_line(output, start, (size_t)(end - start));
}

static bool write_reply(struct bytes *output, const struct operation *operation, int64_t *sum)
{
    const struct blob *string = operation->reply == REPLY_STRING ? operation->value : NULL;
    size_t length = operation->reply == REPLY_LINE ? strlen(operation->line) : 0;

    if (!reserve(output, LONGEST_NUMBER_LINE + (string ? string->length : length) + 2))
        return false;
    switch (operation->reply) {
    case REPLY_NONE:
        break;
    case REPLY_LINE:
        write_line(output, operation->line, length);
        break;
    case REPLY_INTEGER:
    case REPLY_ARRAY:
        write_number(output, operation->reply == REPLY_ARRAY ? '*' : ':', operation->number);
        break;
    case REPLY_STRING:
        write_number(output, '$', string ? (int64_t)string->length : -1);
        if (string)
            write_line(output, string->bytes, string->length);
        break;
    case REPLY_ADDEND:
        *sum += operation->number;
        break;
    case REPLY_SUM:
        write_number(output, ':', *sum);
        *sum = 0;
        break;
    }
    return true;
}

/* Applies the batch, sends its replies and empties it. */
WEFT_ASYNC(int, answer, ((struct client *, client)), (size_t done; int64_t sum;))
{
    struct client *client = self->client;
    struct batch *batch = &client->batch;

    WEFT_BEGIN;
    WEFT_DEFER {
        batch_clear(batch);
    }
    if (!batch->is_out_of_memory)
        WEFT_AWAIT(shards_apply(batch));
    if (batch->is_out_of_memory)
        WEFT_RETURN(-ENOMEM);
    for (self->done = 0, self->sum = 0; self->done < batch->count;) {
        if (!write_reply(&client->output, &batch->operations[self->done++], &self->sum))
            WEFT_RETURN(-ENOMEM);
        if (client->output.length >= WRITE_SIZE || self->done == batch->count) {
            WEFT_TRY(weft_send_all(client->socket, client->output.data, client->output.length));
            empty(&client->output);
        }
    }
    WEFT_RETURN(0);
}

/* Gives 0 after more input, or -EPIPE at its end. */
WEFT_ASYNC(int, read_more, ((struct client *, client)), (ssize_t received;))
{
    struct client *client = self->client;
    struct bytes *input = &client->input;

    WEFT_BEGIN;
    if (client->parsed == input->length)
        empty(input);
    else if (client->parsed > 0)
        memmove(input->data, input->data + client->parsed, input->length -= client->parsed);
    client->parsed = 0;
    if (input->length >= LONGEST_REQUEST) /* behind a BLPOP; the parser refuses any other */
        WEFT_RETURN(-EMSGSIZE);
    if (!reserve(input, READ_SIZE))
        WEFT_RETURN(-ENOMEM);
    WEFT_TRY(self->received, weft_recv(client->socket, input->data + input->length,
                                       input->capacity - input->length));
    input->length += (size_t)self->received;
    WEFT_RETURN(self->received > 0 ? 0 : -EPIPE);
}

/* Adds an action on each of a list of keys. */
static void add_for_each(struct client *client, enum action action, struct blob *keys,
                         WEFT_SENDER(struct delivery) listener)
{
    for (; keys; keys = keys->next)
        ADD(client, .action = action, .key = blob_text(keys), .listener = listener);
}

static void add_delivery(struct client *client, const char *start, struct delivery delivery)
{
    ADD(client, .reply = REPLY_LINE, .line = start);
    ADD(client, .reply = REPLY_STRING, .value = delivery.key);
    ADD(client, .reply = REPLY_STRING, .value = delivery.value);
}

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

/* BLPOP. Each key's shard gets the sender of one oneshot channel, so only one can give an element.
 * The element goes back to its list unless the reply has been sent. */
WEFT_ASYNC(int, pop, ((struct client *, client)),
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
            WEFT_TRY(pop(client));
        else if (self->needs_input && client->subscriptions)
            WEFT_TRY(read_or_listen(client));
        else if (self->needs_input)
            WEFT_TRY(read_more(client));
    }
    WEFT_AWAIT(weft_timeout(WEFT_SECONDS(1), discard_input(client)));
    WEFT_RETURN(0);
}
