/* Looking up the names of hosts and of interfaces. */
#pragma once

#include <weft/address.h>

/* Gives an interface's index, or a negative errno: -ENODEV if there is none of that name. */
int weft__find_interface(const char *name);

/* Blocks. Gives how many addresses it stored in new memory from malloc, or a negative errno. */
int weft__resolve(const char *host, weft_address **addresses);

/* Blocks. `name` has room for WEFT_HOST_NAME_SIZE bytes. Returns 0 or a negative errno. */
int weft__find_name(const weft_address *address, char *name);
