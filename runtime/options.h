/* Checking a runtime's options, and filling in their defaults. */
#pragma once

#include "base/topology.h"

#include <weft/runtime.h>

/* Returns NULL, or what is wrong. Afterwards `spare_workers` is a count, each switch is on or off,
 * and only `backend` and `min_workers` may still be zero for their default. */
const char *weft__options_resolve(weft_runtime_options *options,
                                  const struct weft__topology *topology, bool is_test);
