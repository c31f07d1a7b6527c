/* The lives of the world and of its machines. */
#pragma once

#include "io/drivers/simulated/world.h"

/* The defaults of a route and of a disk. */
#define WEFT__SIM_LEAST_DELAY WEFT_US(100)
#define WEFT__SIM_MOST_DELAY WEFT_MS(1)
#define WEFT__SIM_DISK_SIZE ((uint64_t)1 << 30)

void weft__sim_world_init(struct weft__world *world, uint64_t seed, int64_t first_instant);

/* The first turns every machine off and drops the events, when no machine has a program. The second
 * follows once the machines have been removed. */
void weft__sim_world_stop(struct weft__world *world);
void weft__sim_world_destroy(struct weft__world *world);

/* Fills in a zeroed machine, and adds it to the world. `address` is IPv4, or NULL for the default.
 * Returns 0, -EINVAL, -EEXIST or -ENOMEM. */
int weft__sim_add_machine(struct weft__world *world, struct weft__machine *machine,
                          const char *name, const char *address);

/* Removes the machine that was added last. No event may name it. */
void weft__sim_remove_last_machine(struct weft__world *world);

/* Does what a kernel does when a process ends. */
void weft__sim_end_program(struct weft__machine *machine);

/* Ends the program without a word to its peers, and decides what its disk had saved. */
void weft__sim_cut_power(struct weft__machine *machine);
