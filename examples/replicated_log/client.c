#include "client.h"

#define PATIENCE WEFT_SECONDS(1)
#define PAUSE WEFT_MS(20)

/* Gives the index, or an error after which `*leader` may name a better node to ask. */
static async int64_t append_once(struct client *client, const char *record, uint64_t *leader)
{
    uint64_t index;
    char *line;

    try(await(wire_connect(&client->wire, &client->cluster->addresses[client->place])));
    wire_printf(&client->wire, "append %s\n", record);
    try(await(wire_send(&client->wire)));
    try(await(wire_receive(&client->wire, &line)));
    if (take_word(&line, "ok"))
        return take_number(&line, &index) ? (int64_t)index : -EPROTO;
    if (take_word(&line, "leader"))
        take_number(&line, leader);
    return -EAGAIN;
}

async int64_t client_append(struct client *client, const char *record)
{
    for (;;) {
        uint64_t leader = 0;
        int64_t index = await(weft_timeout(PATIENCE, append_once(client, record, &leader)));

        if (index >= 0)
            return index;
        wire_close(&client->wire);
        client->place = (leader ? leader - 1 : client->place + 1) % NODES;
        try(await(weft_sleep(PAUSE)));
    }
}

async int client_start_reading(struct wire *wire, const weft_address *address)
{
    try(await(weft_timeout(PATIENCE, wire_connect(wire, address))));
    wire_printf(wire, "read\n");
    return await(wire_send(wire));
}

async int client_read_next(struct wire *wire, uint64_t *index, char **record)
{
    try(await(weft_timeout(PATIENCE, wire_receive(wire, record))));

    bool is_end = take_word(record, "end");

    return take_number(record, index) ? !is_end : -EPROTO;
}
