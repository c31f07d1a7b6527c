/* Counting calls against the plan. The atomics are relaxed, to hide no race from a sanitizer. */
#include "faults/site.h"

#include "faults/scenarios/scenario.h"

#define OUTAGE WEFT_MS(10)

struct site *sites;

static struct plan plan;
static atomic_bool is_armed;
static atomic_uint strikes;
static _Atomic weft_time outage_end;

void set_plan(struct plan new_plan)
{
    plan = new_plan;
    strikes = 0;
    outage_end = WEFT_FOREVER;
    for (struct site *site = sites; site; site = site->next)
        site->calls = 0;
}

void arm(void)
{
    is_armed = true;
}

unsigned disarm(void)
{
    is_armed = false;
    return strikes;
}

int strike(struct site *site)
{
    if (!atomic_load_explicit(&is_armed, memory_order_relaxed) || faults_held_off)
        return 0;

    unsigned number = atomic_fetch_add_explicit(&site->calls, 1, memory_order_relaxed) + 1;
    if (site != plan.site || number < plan.nth)
        return 0;
    if (number == plan.nth)
        atomic_store_explicit(&outage_end, real_time() + OUTAGE, memory_order_relaxed);
    else if (!plan.is_lasting ||
             real_time() > atomic_load_explicit(&outage_end, memory_order_relaxed))
        return 0;
    atomic_fetch_add_explicit(&strikes, 1, memory_order_relaxed);
    return plan.fault;
}
