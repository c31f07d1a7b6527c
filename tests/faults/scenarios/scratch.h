/* Files without a name, which go when they are closed. Each gives 0 or the error of adopting it. */
#pragma once

#include "faults/scenarios/scenario.h"

/* It is in memory, so that a run waits for no disk. */
int open_scratch_file(weft_file *file);

/* It is in memory too if the system offers no disk for it. */
int open_disk_file(weft_file *file);
