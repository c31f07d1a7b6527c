/* Starting a child with the descriptors that it is to have. */
#pragma once

#include "io/drivers/posix/state.h"

ssize_t weft__attempt_spawn(struct weft__operation *operation);
