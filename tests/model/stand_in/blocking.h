/* Stands in for the blocking pool's calls: each has a thread of its own, which may be slow to take
 * it. The real pool is modelled with the executor. */
#pragma once

void model_blocking_reset(void);

/* Joins every thread that a call has had. */
void model_blocking_join(void);
