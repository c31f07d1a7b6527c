/* The list of network interfaces. */
#pragma once

#include "io/drivers/posix/state.h"

ssize_t weft__attempt_list_interfaces(struct weft__operation *operation);
