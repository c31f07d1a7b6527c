/* Adding machines, and turning them off. */
#include "io/drivers/simulated/machine.h"

#include "io/drivers/simulated/disk/disk.h"
#include "io/drivers/simulated/net/routes.h"
#include "io/drivers/simulated/object.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define FIRST_ADDRESS 0x0A000001 /* 10.0.0.1 */

void weft__sim_world_init(struct weft__world *world, uint64_t seed, int64_t first_instant)
{
    *world = (struct weft__world){
        .now = first_instant,
        .first_instant = first_instant,
        .network = {.min_delay = WEFT__SIM_LEAST_DELAY, .max_delay = WEFT__SIM_MOST_DELAY}};
    weft__random_seed(&world->random, seed);
    weft__list_init(&world->changed);
    weft__list_init(&world->awake);
}

void weft__sim_remove_last_machine(struct weft__world *world)
{
    struct weft__machine *machine = world->machines[--world->machine_count];

    weft__list_remove(&machine->in_awake);
    weft__sim_disk_destroy(machine->disk);
    free(machine->routes);
}

/* An event frees what it holds when it fires, and with every machine off it leads to no other. */
void weft__sim_world_stop(struct weft__world *world)
{
    for (unsigned number = 0; number < world->machine_count; number++) {
        world->machines[number]->is_on = false;
        world->machines[number]->crashes++;
    }
    while (world->event_count > 0) {
        struct event event = weft__sim_take_event(world);

        event.fire(world, &event);
    }
}

void weft__sim_world_destroy(struct weft__world *world)
{
    free(world->machines);
    free(world->events);
}

static bool is_valid_name(const char *name)
{
    struct in_addr number;
    size_t length = name ? strspn(name, NAME_CHARACTERS) : 0;

    return length > 0 && length < WEFT__SIM_NAME_SIZE && !name[length] &&
           inet_pton(AF_INET, name, &number) != 1;
}

static bool is_name_taken(const struct weft__world *world, const char *name)
{
    for (unsigned number = 0; number < world->machine_count; number++) {
        if (strcasecmp(world->machines[number]->name, name) == 0)
            return true;
    }
    return strcasecmp(name, "localhost") == 0;
}

static int choose_address(const struct weft__world *world, const char *text, struct in6_addr *ip)
{
    struct in_addr given;

    if (!text) {
        uint32_t number = FIRST_ADDRESS + world->machine_count;

        do
            *ip = weft__sim_map_ipv4(htonl(number++));
        while (weft__sim_owner_of(world, ip));
        return 0;
    }
    if (inet_pton(AF_INET, text, &given) != 1)
        return -EINVAL;
    *ip = weft__sim_map_ipv4(given.s_addr);
    if (weft__sim_is_wildcard(ip) || weft__sim_is_loopback(ip) || weft__sim_is_for_many(ip))
        return -EINVAL;
    return weft__sim_owner_of(world, ip) ? -EEXIST : 0;
}

/* What it grows before a failure stays grown, which does no harm. */
static bool make_room(struct weft__world *world, struct weft__machine *added)
{
    unsigned count = world->machine_count + 1;
    struct weft__machine **machines =
        reallocarray(world->machines, count, sizeof(struct weft__machine *));

    if (!machines)
        return false;
    world->machines = machines;
    machines[count - 1] = added;
    for (unsigned number = 0; number < count; number++) {
        struct route *routes = reallocarray(machines[number]->routes, count, sizeof *routes);

        if (!routes)
            return false;
        machines[number]->routes = routes;
    }
    return true;
}

int weft__sim_add_machine(struct weft__world *world, struct weft__machine *machine,
                          const char *name, const char *address)
{
    int status = !is_valid_name(name)         ? -EINVAL
                 : is_name_taken(world, name) ? -EEXIST
                                              : choose_address(world, address, &machine->ipv4);

    if (status < 0)
        return status;
    machine->world = world;
    if (!make_room(world, machine) || !(machine->disk = weft__sim_disk_create(machine))) {
        free(machine->routes);
        return -ENOMEM;
    }
    machine->disk->options = (weft_disk_options){.min_delay = WEFT__SIM_LEAST_DELAY,
                                                 .max_delay = WEFT__SIM_MOST_DELAY,
                                                 .size = WEFT__SIM_DISK_SIZE};
    machine->number = world->machine_count++;
    memcpy(machine->name, name, strlen(name) + 1);
    machine->ipv6.s6_addr[0] = 0xfd;
    memcpy(&machine->ipv6.s6_addr[12], &machine->ipv4.s6_addr[12], 4);
    machine->is_on = true;
    machine->last_port = (uint16_t)weft__random_next(&world->random);
    weft__list_init(&machine->objects);
    weft__list_init(&machine->in_awake);
    for (unsigned bucket = 0; bucket < WEFT__SIM_PORT_BUCKETS; bucket++)
        weft__list_init(&machine->ports[bucket]);
    for (unsigned other = 0; other < machine->number; other++)
        machine->routes[other] = world->machines[other]->routes[machine->number] =
            (struct route){.options = world->network};
    machine->routes[machine->number] = (struct route){0};
    return 0;
}

void weft__sim_end_program(struct weft__machine *machine)
{
    weft__sim_close_all(machine);
    machine->driver = NULL;
    machine->blocked_signals = 0;
}

void weft__sim_cut_power(struct weft__machine *machine)
{
    machine->is_on = false;
    machine->crashes++;
    weft__sim_end_program(machine);
    weft__sim_disk_crash(machine->disk);
}
