/* Echo: every byte must come back, and each message differs from the ones before it. */
#include "traffic.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    VARIANTS = 4093
};

static const char *message(const struct slot *slot)
{
    static char noise[PLAN_MAX_ECHO + VARIANTS];
    static bool filled;
    if (!filled) {
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (char)random();
        filled = true;
    }
    return noise + slot->serial % VARIANTS;
}

static void request(struct slot *slot)
{
    connection_send(slot->connection, message(slot), plan.size);
}

static void receive(struct connection *connection, const char *data, size_t length)
{
    struct slot *slot = connection->slots;
    if (!slot->route || length > plan.size - slot->received ||
        memcmp(data, message(slot) + slot->received, length))
        errx(1, "the echo differs from what was sent");
    slot->received += length;
    if (slot->received == plan.size)
        traffic_complete(slot);
}

const struct protocol protocol_echo = {.request = request, .receive = receive};
