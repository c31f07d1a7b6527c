/* What a spawn needs of a child's state. Nobody else is using the process during either call. */
#pragma once

#include <weft/process.h>

/* Readies a process whose `id` has just been set. */
void weft__process_watch(weft_process *process, bool leads_group);

/* Closes its handles and zeroes it. */
void weft__process_forget(weft_process *process);
