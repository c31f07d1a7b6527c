/* One run of one subject under one plan. Each but an errand has a runtime of its own. */
#pragma once

#include "faults/errands.h"
#include "faults/scenarios/scenario.h"
#include "faults/site.h"

/* Subjects are the scenarios, then a runtime that starts, reports and stops, then the errands. */
#define LIFECYCLE SCENARIO_COUNT
#define FIRST_ERRAND (LIFECYCLE + 1)
#define SUBJECT_COUNT (FIRST_ERRAND + errand_count)

struct trial {
    unsigned subject;
    weft_backend backend;
    struct plan plan, prelude;
    void (*sabotage)(void); /* runs in the first task, to show that the checks can fail */
};

const char *subject_name(unsigned subject);
const char *backend_name(weft_backend backend);

/* Ends the process unless the run gives success or a fault's error, does not spin and leaks
 * nothing. Says whether the plan's fault struck. */
bool run_trial(const struct trial *trial);
