/* Ending operations early. These are methods of io/core/driver.h. */
#pragma once

#include "io/drivers/posix/state.h"

void weft__posix_cancel(struct weft__operation *operation, int error);
void weft__posix_close(struct weft__handle *handle);
