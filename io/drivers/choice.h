/* Choosing a runtime's driver. */
#pragma once

#include "io/core/driver.h"

/* Fills in a new back end by its runtime's options. `why_no_ring` may give a reason to use io_uring
 * only if those ask for it. Returns 0, or a negative errno with static text in `problem`. */
int weft__choose_driver(struct weft__backend *backend, const char *why_no_ring,
                        const char **problem);
