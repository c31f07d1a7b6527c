/* Running the cluster in weft's simulation, under faults. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Says whether every seed passed. If one fails, it prints why, and how to repeat it. */
bool simulate(uint64_t seeds, bool runs_twice);
