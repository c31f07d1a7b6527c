/* Choosing a runtime's driver. */
#pragma once

#include "io/core/driver.h"

/* Fills in a new back end by its runtime's options. Returns 0, or a negative errno with static text
 * in `problem`. */
int weft__choose_driver(struct weft__backend *backend, const char **problem);
