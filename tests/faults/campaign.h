/* Choosing the trials of one subject on one back end. */
#pragma once

#include "faults/trial.h"

struct campaign {
    unsigned subject;
    weft_backend backend;
    bool is_of_cancellations; /* or else of every other site */
    bool is_exhaustive;       /* each fault at each call */
    unsigned stride;          /* it takes one trial in this many */
};

/* Ends the process if a trial fails. */
void run_campaign(const struct campaign *campaign);
