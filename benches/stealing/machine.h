/* The imagined machine and what each action costs on it. The costs are assumptions, listed in
 * docs/stealing.md. */
#pragma once

#include "base/topology.h"

#include <stdbool.h>

#define LOOK_PAUSE_NS 500
#define WAKE_CALL_NS 1000    /* Paid by the waker. */
#define WAKE_LATENCY_NS 5000 /* Until a parked worker runs. */
#define MOVE_TASK_NS 20      /* For each task in a stolen batch. */

struct machine {
    struct weft__topology topology; /* Worker w runs on cpus[w]. */
    unsigned remote_percent;        /* How much slower a task runs one node from its memory. */
};

void machine_build(struct machine *machine, unsigned workers, unsigned nodes,
                   unsigned remote_percent);
void machine_destroy(struct machine *machine);

bool machine_crosses_nodes(const struct machine *machine, unsigned a, unsigned b);

/* The time for one worker to fetch a cache line that another has written. */
unsigned machine_line_ns(const struct machine *machine, unsigned a, unsigned b);

/* The time that `work_ns` takes on `worker` when its memory is beside worker `home`. */
uint64_t machine_run_ns(const struct machine *machine, uint64_t work_ns, unsigned worker,
                        unsigned home);
