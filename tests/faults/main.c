/* The fault injector's commands. docs/faults.md describes them. */
#include "faults/campaign.h"
#include "faults/sabotage.h"
#include "faults/supervisor.h"
#include "io/buffer_pool.h"

#include <liburing.h>
#if WEFT_HAVE_NUMA
#include <numa.h>
#endif
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SANITIZED_STRIDE = UNDER_TSAN ? 7 : 3
};

static struct campaign campaign = {.stride = 1};

static void run_chosen_campaign(void)
{
    run_campaign(&campaign);
}

static void probe_for_rings(void)
{
    weft_runtime *runtime;

    if (weft_runtime_create(&runtime, &(weft_runtime_options){.backend = WEFT_BACKEND_IO_URING}))
        _Exit(1);
    weft_runtime_destroy(runtime);
}

/* Of all that the library asks of a ring, this came last. */
static bool has_zero_copy_sends(void)
{
    struct io_uring_probe *probe = io_uring_get_probe();
    bool has = probe && io_uring_opcode_supported(probe, IORING_OP_SEND_ZC);

    io_uring_free_probe(probe);
    return has;
}

/* Says whether the library makes the site's call on this system. */
static bool is_within_reach(const struct site *site, bool has_modern_rings)
{
    struct rlimit locked;

    if (strstr(site->name, "register_buffers") && geteuid() != 0 &&
        getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur < 2 * WEFT__REGION_SIZE)
        return false;
#if WEFT_HAVE_NUMA
    if (strstr(site->name, "numa_") && numa_available() < 0)
        return false;
#endif
    return has_modern_rings || !(strstr(site->name, "ring_") || strstr(site->name, "membarrier"));
}

/* Timing decides whether some callers are reached, so a fault need only have met one of them. */
static bool has_each_fault_struck(bool has_modern_rings)
{
    unsigned pairs = 0, met_pairs = 0;
    bool has_each = true;

    EACH_SITE(site) {
        unsigned met = 0;

        if (site->is_cancellation != campaign.is_of_cancellations ||
            !is_within_reach(site, has_modern_rings))
            continue;
        EACH_CALLER(caller, site) {
            met |= caller->met;
            pairs += site->fault_count;
            met_pairs += (unsigned)__builtin_popcount(caller->met);
        }
        for (unsigned i = 0; i < site->fault_count; i++) {
            if (!(met >> i & 1)) {
                printf("NEVER TRIED: %s at %s\n", fault_name(site->faults[i]), site->name);
                has_each = false;
            }
        }
    }
    printf("tried %u of %u pairs of a caller and a fault\n", met_pairs, pairs);
    return has_each;
}

/* `only` names one subject, or is NULL. */
static int run_campaigns(const char *only)
{
    bool has_rings = supervise(probe_for_rings, PATIENCE) == PASSED;
    unsigned tried = 0, failures = 0;

    campaign.is_exhaustive = getenv("WEFT_ALL_FAULTS");
    if (UNDER_SANITIZER && !campaign.is_exhaustive) {
        campaign.stride = SANITIZED_STRIDE;
        printf("taking one fault in %u\n", campaign.stride);
    }
    if (!has_rings)
        printf("io_uring is not available, so only epoll is tried\n");
    for (; campaign.subject < SUBJECT_COUNT; campaign.subject++) {
        if (only && strcmp(only, subject_name(campaign.subject)) != 0)
            continue;
        campaign.backend = has_rings && campaign.subject < FIRST_ERRAND ? WEFT_BACKEND_IO_URING
                                                                        : WEFT_BACKEND_EPOLL;
        for (; campaign.backend <= WEFT_BACKEND_EPOLL; campaign.backend++, tried++)
            failures += supervise(run_chosen_campaign, PATIENCE) != PASSED;
    }
    if (tried == 0)
        (void)fprintf(stderr, "no scenario is called %s\n", only);
    if (!only && campaign.stride == 1)
        failures += !has_each_fault_struck(has_rings && has_zero_copy_sends());
    return tried == 0 ? 2 : failures > 0;
}

/* For test_table.py. */
static int print_table(void)
{
    EACH_SITE(site) {
        printf("%s\t%s\t%s\t", site->name, site->manual ?: "", site->left_out ?: "");
        for (unsigned i = 0; i < site->fault_count; i++)
            printf("%d ", site->faults[i]);
        printf("\n");
    }
    return 0;
}

int main(int count, char **arguments)
{
    const char *command = count > 1 ? arguments[1] : "";

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (!strcmp(command, "table"))
        return print_table();
    if (!strcmp(command, "sabotage"))
        return !is_each_sabotage_caught();
    campaign.is_of_cancellations = !strcmp(command, "cancellations");
    if (campaign.is_of_cancellations || !strcmp(command, "refusals"))
        return run_campaigns(arguments[2]);
    (void)fputs(
        "usage: faults {refusals [SCENARIO] | cancellations [SCENARIO] | sabotage | table}\n",
        stderr);
    return 2;
}
