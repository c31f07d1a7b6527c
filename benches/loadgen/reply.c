/* Knows the bodies of "/" and "/bytes?n=N". Other routes are checked by status and duration. */
#include "reply.h"

#include "traffic.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char hello[] = "Hello, world!\n";
static const char bytes_prefix[] = "/bytes?n=";

static bool asks_for_bytes(const struct slot *slot)
{
    return !strncmp(slot->route->path, bytes_prefix, strlen(bytes_prefix));
}

static bool is_named(const char *name, size_t length, const char *wanted)
{
    return length == strlen(wanted) && !strncasecmp(name, wanted, length);
}

void reply_header(struct slot *slot, const char *name, size_t length)
{
    slot->has_date |= is_named(name, length, "date");
    slot->has_content_type |= is_named(name, length, "content-type");
}

void reply_body(struct slot *slot, const char *data, size_t length)
{
    size_t room = sizeof slot->body - 1;
    for (size_t i = 0; i < length && slot->received + i < room; i++)
        slot->body[slot->received + i] = data[i];
    slot->received += length;

    if (length && asks_for_bytes(slot) && (data[0] != 'x' || memcmp(data, data + 1, length - 1)))
        errx(1, "the body of %s is not all 'x'", slot->route->path);
}

void reply_end(struct slot *slot)
{
    const char *path = slot->route->path;
    if (slot->status != 200)
        errx(1, "%s gave status %u", path, slot->status);
    if (plan.demand_headers && !(slot->has_date && slot->has_content_type))
        errx(1, "%s gave no %s", path, slot->has_date ? "Content-Type" : "Date");
    if (!strcmp(path, "/") && (slot->received != strlen(hello) || strcmp(slot->body, hello)))
        errx(1, "/ gave the wrong body");
    if (asks_for_bytes(slot) && slot->received != strtoul(path + strlen(bytes_prefix), NULL, 10))
        errx(1, "%s gave %zu bytes", path, slot->received);
    traffic_complete(slot);
}
