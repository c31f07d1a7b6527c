/* The rule of resizing. */
#include "executor/policy/resizing.h"

#include <stdbool.h>

/* Growing late costs latency, shrinking late only a parked thread. */
#define GROW_SAMPLES 2
#define SHRINK_SAMPLES 32

static unsigned count_up(unsigned samples, unsigned most)
{
    return samples < most ? samples + 1 : most;
}

enum weft__resize weft__policy_resize(struct weft__resizer *resizer, struct weft__demand demand)
{
    bool overloaded = !demand.parked && demand.backlog >= demand.running;
    bool underused = demand.parked && !demand.backlog;
    unsigned minimum = resizer->minimum ? resizer->minimum : 1;
    enum weft__resize decision = WEFT__RESIZE_KEEP;

    resizer->overloaded_samples =
        overloaded ? count_up(resizer->overloaded_samples, GROW_SAMPLES) : 0;
    resizer->underused_samples =
        underused ? count_up(resizer->underused_samples, SHRINK_SAMPLES) : 0;

    if (demand.running < minimum ||
        (demand.running < resizer->maximum && resizer->overloaded_samples == GROW_SAMPLES))
        decision = WEFT__RESIZE_GROW;
    else if (demand.running > minimum &&
             (demand.running > resizer->maximum || resizer->underused_samples == SHRINK_SAMPLES))
        decision = WEFT__RESIZE_SHRINK;
    /* Judge the new size on its own samples. */
    if (decision != WEFT__RESIZE_KEEP)
        resizer->overloaded_samples = resizer->underused_samples = 0;
    return decision;
}
