/* faults FAMILY [SCENARIO]: runs each scenario on each back end with each fault of the family, at
 * the first call that can meet it, then the second, and so on to the last. */
#include "faults/sabotage.h"
#include "faults/supervisor.h"
#include "faults/trial.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Idle workers make calls too, so a slow run can outgrow any count. This ends the chase. */
    MOST_CALLS = 2000,
    /* Sanitizers take a fixed share of the trials, unless WEFT_ALL_FAULTS is set. */
    SANITIZED_STRIDE = UNDER_TSAN ? 7 : 3,
    OUTAGE_STRIDE = 16, /* an outage may cost its whole length */
};

static const char *const family_names[FAMILIES] = {"allocations", "system_calls", "completions",
                                                   "cancellations"};
static enum family family;
static struct trial trial;
static unsigned stride = 1;

/* Gives how many runs met the fault. */
static unsigned walk(struct site *site, int fault, bool is_lasting)
{
    static unsigned walks;
    unsigned count = 0, first = is_lasting ? 1 : 1 + walks++ % stride;

    trial.plan = (struct plan){site, fault, first, is_lasting};
    for (; trial.plan.nth < MOST_CALLS && run_trial(&trial); count++)
        trial.plan.nth += stride * (is_lasting && family != ALLOCATIONS ? OUTAGE_STRIDE : 1);
    return count;
}

static unsigned try_site(struct site *site)
{
    unsigned count = site->lasting ? walk(site, site->lasting, true) : 0;

    for (const int *fault = site->hidden; *fault; fault++)
        count += walk(site, *fault, false);
    for (const int *fault = site->reported; *fault; fault++)
        count += walk(site, *fault, false);
    return count;
}

static void try_scenario(void)
{
    struct site *reached[64];
    unsigned reached_count = 0, count = 0;
    weft_time began = real_time();

    trial.plan = (struct plan){0};
    run_trial(&trial);
    for (struct site *site = sites; site; site = site->next) {
        if (site->family == family && site->calls > 0)
            reached[reached_count++] = site;
    }
    for (unsigned i = 0; i < reached_count; i++)
        count += try_site(reached[i]);
    printf("%-22s %-8s %2u sites %5u faults %6.2f s\n", subject_name(trial.scenario),
           trial.backend == WEFT_BACKEND_EPOLL ? "epoll" : "io_uring", reached_count, count,
           (double)(real_time() - began) / 1e9);
}

/* The library makes a few things once, and keeps them for the life of the process. */
static void warm_up_and_try_scenario(void)
{
    weft_socket ends[2];

    CHECK_EQ(weft_socket_pair(&ends[0], &ends[1]), 0);
    weft_close(ends[0]);
    weft_close(ends[1]);
    try_scenario();
}

static void probe_for_rings(void)
{
    weft_runtime *runtime;

    if (weft_runtime_create(&runtime, &(weft_runtime_options){.backend = WEFT_BACKEND_IO_URING}))
        _Exit(1);
    weft_runtime_destroy(runtime);
}

int main(int count, char **arguments)
{
    unsigned tried = 0, failures = 0;

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (count == 2 && !strcmp(arguments[1], "sabotage"))
        return !is_each_sabotage_caught();
    while (count > 1 && family < FAMILIES && strcmp(arguments[1], family_names[family]) != 0)
        family++;
    if (UNDER_SANITIZER && !getenv("WEFT_ALL_FAULTS")) {
        stride = SANITIZED_STRIDE;
        printf("taking one fault in %u\n", stride);
    }

    bool has_rings = supervise(probe_for_rings, PATIENCE) == PASSED;
    if (!has_rings)
        printf("io_uring is not available, so only epoll is tried\n");
    for (; count > 1 && family < FAMILIES && trial.scenario <= LIFECYCLE; trial.scenario++) {
        if (count > 2 && strcmp(arguments[2], subject_name(trial.scenario)) != 0)
            continue;
        for (trial.backend = has_rings ? WEFT_BACKEND_IO_URING : WEFT_BACKEND_EPOLL;
             trial.backend <= WEFT_BACKEND_EPOLL; trial.backend++, tried++)
            failures += supervise(warm_up_and_try_scenario, PATIENCE) != PASSED;
    }
    if (tried == 0)
        (void)fputs("give sabotage; or allocations, system_calls, completions or cancellations, "
                    "and perhaps a scenario\n",
                    stderr);
    return tried == 0 ? 2 : failures > 0;
}
