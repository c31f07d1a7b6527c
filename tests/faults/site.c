/* Counting calls against the plans. The atomics are relaxed, to hide no race from a sanitizer. */
#include "faults/site.h"

#include "faults/scenarios/scenario.h"

#include <string.h>
#include <sys/mman.h>

#define OUTAGE WEFT_MS(10)

struct site *sites;

static struct armed_plan {
    struct plan plan;
    atomic_uint strikes;
    _Atomic weft_time outage_end;
} main_plan, prelude_plan;
static atomic_bool is_armed;

/* Nobody joins the thread that reaps a detached child. So a thread releases this once it has read
 * the plans, and only set_plans acquires it, which orders none of the library's threads. */
static atomic_uint plan_readings;

static void list_faults(struct site *site, const int *faults)
{
    for (; *faults; faults++) {
        CHECK(site->fault_count < MOST_FAULTS - 1);
        site->faults[site->fault_count++] = *faults;
    }
}

void list_site(struct site *site)
{
    list_faults(site, site->hidden);
    list_faults(site, site->reported);
    site->callers = mmap(NULL, MOST_CALLERS * sizeof *site->callers, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(site->callers != MAP_FAILED);
    site->next = sites;
    sites = site;
}

struct site *site_named(const char *name)
{
    EACH_SITE(site) {
        if (strcmp(site->name, name) == 0)
            return site;
    }
    check_failed(__FILE__, __LINE__, "a site has that name");
}

const char *fault_name(int fault)
{
    return fault == SHORT ? "a short result" : strerror(fault);
}

void set_plans(struct plan plan, struct plan prelude)
{
    (void)atomic_load_explicit(&plan_readings, memory_order_acquire);
    main_plan = (struct armed_plan){plan, 0, WEFT_FOREVER};
    prelude_plan = (struct armed_plan){prelude, 0, WEFT_FOREVER};
    EACH_SITE(site) {
        site->calls = 0;
        EACH_CALLER(caller, site)
            *calls_of(site, caller) = 0;
    }
}

void arm(void)
{
    is_armed = true;
}

struct strikes disarm(void)
{
    is_armed = false;
    return (struct strikes){main_plan.strikes, prelude_plan.strikes};
}

static struct caller *find_caller(struct site *site, uintptr_t address)
{
    for (struct caller *caller = site->callers;; caller++) {
        uintptr_t seen = 0;

        CHECK(caller < site->callers + MOST_CALLERS - 1);
        if (atomic_compare_exchange_strong_explicit(&caller->address, &seen, address,
                                                    memory_order_relaxed, memory_order_relaxed) ||
            seen == address)
            return caller;
    }
}

static unsigned count(atomic_uint *counter)
{
    return atomic_fetch_add_explicit(counter, 1, memory_order_relaxed) + 1;
}

static bool is_due(struct armed_plan *armed, unsigned number)
{
    if (number == armed->plan.nth)
        atomic_store_explicit(&armed->outage_end, real_time() + OUTAGE, memory_order_relaxed);
    return number == armed->plan.nth ||
           (number > armed->plan.nth && armed->plan.is_lasting &&
            real_time() <= atomic_load_explicit(&armed->outage_end, memory_order_relaxed));
}

static int inflict(struct armed_plan *armed, struct caller *caller)
{
    const struct plan *plan = &armed->plan;

    count(&armed->strikes);
    for (unsigned i = 0; i < plan->site->fault_count; i++) {
        if (plan->site->faults[i] == plan->fault)
            atomic_fetch_or_explicit(&caller->met, 1U << i, memory_order_relaxed);
    }
    return plan->fault;
}

static int follow_plans(struct site *site, uintptr_t address)
{
    struct caller *caller = find_caller(site, address);
    unsigned of_site = count(&site->calls), of_caller = count(calls_of(site, caller));
    struct armed_plan *const both[] = {&prelude_plan, &main_plan};

    for (unsigned i = 0; i < 2; i++) {
        const struct plan *plan = &both[i]->plan;

        if (plan->site == site && (!plan->caller || plan->caller == caller) &&
            is_due(both[i], plan->caller ? of_caller : of_site))
            return inflict(both[i], caller);
    }
    return 0;
}

int strike_from(struct site *site, uintptr_t address)
{
    if (!atomic_load_explicit(&is_armed, memory_order_relaxed) || faults_held_off)
        return 0;

    int fault = follow_plans(site, address);

    atomic_fetch_add_explicit(&plan_readings, 1, memory_order_release);
    return fault;
}
