/* The operations that are measured. Each scenario gives every worker the same load however many
 * there are, so that any growth in the count is the runtime's. */
#pragma once

#include <stdint.h>
#include <weft/runtime.h>

enum {
    MOST_WORKERS = 256
};

struct scenario {
    const char *name;
    /* Starts tasks or threads that go on for ever. */
    void (*start)(void);
    /* How many to count for each worker, after as many again to warm up. */
    unsigned operations;
};

/* Ends with one that has no name. */
extern const struct scenario scenarios[];

/* Once in a process. The runtime has from 2 to MOST_WORKERS workers. */
void scenario_start(const struct scenario *scenario, weft_runtime *runtime);

/* The operations done so far. */
uint64_t scenario_progress(void);
