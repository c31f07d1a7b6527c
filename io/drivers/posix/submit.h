/* Starting an operation. This is a method of io/core/driver.h. */
#pragma once

#include "io/drivers/posix/state.h"

bool weft__posix_submit(struct weft__io_driver *driver, struct weft__operation *operation);
