/* What scenarios over any kind of stream socket share. */
#pragma once

#include "faults/scenarios/scenario.h"

/* Sends from `ends[0]` and shuts it down, while checking the bytes at `ends[1]`. If it `lends`,
 * each send is one that a ring makes without a copy. */
WEFT_ASYNC_DECLARE(int, transfer_pattern,
                   ((const weft_socket *, ends), (struct script, script), (bool, lends)));
