/* The environment variables of socket activation. */
#pragma once

#include "io/core/control.h"

/* Gives this process's id. */
int weft__read_activation(struct weft__activation *activation);

/* Returns 0, or -EBADF if one of the descriptors is not open. */
int weft__consume_activation(int descriptors);
