/* Random programs: scenarios nested in regions, branches, forks, scopes and tasks. */
#pragma once

#include "faults/scenarios/scenario.h"

/* Checks that each scenario in it succeeds, unless it was cancelled. */
WEFT_ASYNC_DECLARE(void, program, ((struct script, script), (unsigned, depth)));

extern atomic_ullong scenarios_completed, scenarios_cancelled;
