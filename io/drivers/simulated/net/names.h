/* Host names and interfaces. Each call gives what the request of that purpose in io/core does. */
#pragma once

#include "io/drivers/simulated/world.h"

int weft__sim_resolve(const struct weft__machine *asker, const char *name,
                      weft_address **addresses);
int weft__sim_find_name(const struct weft__machine *asker, const weft_address *address, char *name);
int weft__sim_find_interface(const char *name);
int weft__sim_list_interfaces(const struct weft__machine *machine, weft_interface *list,
                              size_t capacity);
