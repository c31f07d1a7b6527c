/* Every machine knows every other's name, whether or not it can reach it. */
#include "io/drivers/simulated/net/names.h"

#include "io/drivers/simulated/net/routes.h"

#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const interface_names[] = {
    [LOOPBACK_INTERFACE] = "lo", [NETWORK_INTERFACE] = "eth0"};

/* For NULL, it gives the loopback addresses. */
static void addresses_of(const struct weft__machine *machine, weft_address addresses[2])
{
    struct endpoint ipv4 = {.ip = machine ? machine->ipv4
                                          : weft__sim_map_ipv4(htonl(INADDR_LOOPBACK))};
    struct endpoint ipv6 = {.ip = machine ? machine->ipv6 : in6addr_loopback};

    addresses[0] = weft__sim_write_address(&ipv4, AF_INET);
    addresses[1] = weft__sim_write_address(&ipv6, AF_INET6);
}

int weft__sim_resolve(const struct weft__machine *asker, const char *name, weft_address **addresses)
{
    const struct weft__world *world = asker->world;
    const struct weft__machine *found = NULL;

    for (unsigned number = 0; !found && number < world->machine_count; number++) {
        if (strcasecmp(world->machines[number]->name, name) == 0)
            found = world->machines[number];
    }
    if (!found && strcasecmp(name, "localhost") != 0)
        return -ENOENT;
    if (!(*addresses = calloc(2, sizeof **addresses)))
        return -ENOMEM;
    addresses_of(found, *addresses);
    return 2;
}

int weft__sim_find_name(const struct weft__machine *asker, const weft_address *address, char *name)
{
    struct endpoint endpoint;
    int status = weft__sim_read_address(address, AF_INET6, &endpoint);

    if (status < 0)
        return status;

    const struct weft__machine *owner = weft__sim_owner_of(asker->world, &endpoint.ip);
    if (!owner && !weft__sim_is_loopback(&endpoint.ip))
        return -ENOENT;
    (void)snprintf(name, WEFT_HOST_NAME_SIZE, "%s", owner ? owner->name : "localhost");
    return 0;
}

int weft__sim_find_interface(const char *name)
{
    for (int index = LOOPBACK_INTERFACE; index <= NETWORK_INTERFACE; index++) {
        if (strcmp(name, interface_names[index]) == 0)
            return index;
    }
    return -EINVAL;
}

int weft__sim_list_interfaces(const struct weft__machine *machine, weft_interface *list,
                              size_t capacity)
{
    enum {
        ENTRIES = 4 /* both families, on both interfaces */
    };

    for (size_t i = 0; i < ENTRIES && i < capacity; i++) {
        bool is_loopback = i < 2, is_ipv6 = i % 2;
        weft_address addresses[2];

        addresses_of(is_loopback ? NULL : machine, addresses);
        list[i] =
            (weft_interface){.index = is_loopback ? LOOPBACK_INTERFACE : NETWORK_INTERFACE,
                             .flags = IFF_UP | IFF_RUNNING |
                                      (is_loopback ? IFF_LOOPBACK : IFF_BROADCAST | IFF_MULTICAST),
                             .address = addresses[is_ipv6],
                             .prefix_length = is_loopback && is_ipv6 ? 128 : 8};
        (void)snprintf(list[i].name, sizeof list[i].name, "%s", interface_names[list[i].index]);
    }
    return ENTRIES;
}
