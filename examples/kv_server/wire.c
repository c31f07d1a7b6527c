/* A connection's bytes: reading more input, and writing a batch's replies. */
#include "client.h"

enum {
    READ_SIZE = 4096,
    WRITE_SIZE = 64 * 1024, /* also the most that an idle connection keeps in a buffer */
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

async int answer(struct client *client)
{
    struct batch *batch = &client->batch;
    int64_t sum = 0;

    defer {
        batch_clear(batch);
    }
    if (!batch->is_out_of_memory)
        await(shards_apply(batch));
    if (batch->is_out_of_memory)
        return -ENOMEM;
    for (size_t done = 0; done < batch->count;) {
        if (!write_reply(&client->output, &batch->operations[done++], &sum))
            return -ENOMEM;
        if (client->output.length >= WRITE_SIZE || done == batch->count) {
            try(await(weft_send_all(client->socket, client->output.data, client->output.length)));
            empty(&client->output);
        }
    }
    return 0;
}

async int read_more(struct client *client)
{
    struct bytes *input = &client->input;

    if (client->parsed == input->length)
        empty(input);
    else if (client->parsed > 0)
        memmove(input->data, input->data + client->parsed, input->length -= client->parsed);
    client->parsed = 0;
    if (input->length >= LONGEST_REQUEST) /* behind a BLPOP; the parser refuses any other */
        return -EMSGSIZE;
    if (!reserve(input, READ_SIZE))
        return -ENOMEM;

    ssize_t received = try(await(
        weft_recv(client->socket, input->data + input->length, input->capacity - input->length)));
    input->length += (size_t)received;
    return received > 0 ? 0 : -EPIPE;
}
