/* One run of one scenario under one plan, on a runtime of its own. */
#pragma once

#include "faults/scenarios/scenario.h"
#include "faults/site.h"

/* In place of a scenario: the faults hit a runtime as it starts, reports and stops. */
#define LIFECYCLE SCENARIO_COUNT

struct trial {
    enum scenario scenario;
    weft_backend backend;
    struct plan plan;
    void (*sabotage)(void); /* runs in the first task, to show that the checks can fail */
};

const char *subject_name(enum scenario scenario);

/* Ends the process unless the run gives success or the fault's error, does not spin and leaks
 * nothing. Says whether the fault struck. */
bool run_trial(const struct trial *trial);
