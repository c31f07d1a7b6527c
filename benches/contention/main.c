/* Counts the cache lines that change hands for each operation of the runtime, and judges how that
 * grows with the workers. README.md describes the method. */
#include "machine.h"
#include "platform.h"
#include "scenarios.h"
#include "sources.h"
#include "verdict.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZES = 8, /* 2, 4, and so on */
    FEW = 2,
    MOST = SIZES - 1,
    LEAST_WORKERS_WORTH = 64, /* of operations, which small runtimes need for a steady figure */
};

_Static_assert(2 << FEW == FEW_WORKERS && 2 << MOST == MOST_WORKERS, "these index the results");

#define LOOK_PERIOD WEFT_US(20)
#define PATIENCE WEFT_SECONDS(60)

static struct {
    bool is_brief, shows_sources, shows_largest;
} options;

static uint64_t run_for(uint64_t operations)
{
    uint64_t first = scenario_progress();

    for (int64_t began = machine_now(); scenario_progress() - first < operations;) {
        if (machine_now() - began > PATIENCE)
            errx(1, "the scenario has stopped making progress");
        machine_wait(NULL, machine_now() + LOOK_PERIOD);
    }
    return scenario_progress() - first;
}

static void simulate(const struct scenario *scenario, unsigned workers, struct result *result)
{
    uint64_t operations = (uint64_t)scenario->operations *
                          (workers > LEAST_WORKERS_WORTH ? workers : LEAST_WORKERS_WORTH);
    weft_runtime *runtime;

    machine_boot();
    platform_set_cpus(2 * workers); /* so that the other threads crowd nobody */
    if (weft_runtime_create(&runtime, &(weft_runtime_options){.workers = workers,
                                                              .max_workers = workers,
                                                              .rescue = WEFT_SWITCH_ON,
                                                              .backend = WEFT_BACKEND_EPOLL}) < 0)
        errx(1, "%s", weft_runtime_create_error());
    caches_settle();
    scenario_start(scenario, runtime);
    run_for(operations);
    caches_count_into(&result->tally);
    result->operations = run_for(operations);
}

/* A scenario never ends, so each run has a process of its own. */
static void measure(const struct scenario *scenario, unsigned workers, struct result *result)
{
    int status;

    memset(result, 0, sizeof *result);
    (void)fflush(stdout);

    pid_t child = fork();

    if (child == 0) {
        simulate(scenario, workers, result);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(1, "a run's process");
    if (status != 0)
        errx(1, "%s failed on %u workers", scenario->name, workers);
}

static bool is_measured(int size)
{
    return !options.is_brief || size == FEW || size == MOST;
}

enum row {
    ALL,
    ATOMIC,
    BUSIEST_LINE
};

static double count_in(enum row row, const struct result *result)
{
    const struct tally *tally = &result->tally;
    uint64_t handovers = row == ALL      ? tally->handovers
                         : row == ATOMIC ? tally->atomic_handovers
                                         : tally->busiest_line.handovers;

    return (double)handovers / (double)result->operations;
}

/* Says whether the row passes. The busiest line is shown, but not judged. */
static bool print_row(const char *name, enum row row, const struct result *results)
{
    static const char *const labels[] = {"all", "atomic", "busiest"};
    bool passes = at_most_doubles(count_in(row, &results[FEW]), count_in(row, &results[MOST]));

    printf("%-8s %-7s", name, labels[row]);
    for (int size = 0; size < SIZES; size++)
        if (is_measured(size))
            printf(" %8.2f", count_in(row, &results[size]));
    puts(row == BUSIEST_LINE ? "" : passes ? "  ok" : "  GROWS");
    return passes;
}

static bool judge(const struct scenario *scenario, struct result *results)
{
    for (int size = 0; size < SIZES; size++)
        if (is_measured(size))
            measure(scenario, 2U << size, &results[size]);

    bool passes = print_row(scenario->name, ALL, results);

    passes &= print_row("", ATOMIC, results);
    print_row("", BUSIEST_LINE, results);
    if (!passes || options.shows_sources || options.shows_largest)
        print_sources(&results[FEW], &results[MOST], options.shows_largest);
    return passes;
}

static const struct scenario *find(const char *name)
{
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        if (strcmp(scenario->name, name) == 0)
            return scenario;
    errx(2, "no scenario '%s'", name);
}

int main(int argc, char **argv)
{
    struct result *results = mmap(NULL, SIZES * sizeof *results, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool passes = true;

    if (results == MAP_FAILED)
        err(1, "mmap");
    for (int option; (option = getopt(argc, argv, "bgl")) != -1;) {
        if (option == '?')
            errx(2, "usage: contention [-b] [-g | -l] [SCENARIO...]");
        options.is_brief |= option == 'b';
        options.shows_sources |= option == 'g';
        options.shows_largest |= option == 'l';
    }
    for (int i = optind; i < argc; i++)
        find(argv[i]);
    printf("%-16s", "workers");
    for (int size = 0; size < SIZES; size++)
        if (is_measured(size))
            printf(" %8u", 2U << size);
    printf("\n");
    for (int i = optind; i < argc; i++)
        passes &= judge(find(argv[i]), results);
    for (const struct scenario *scenario = scenarios; optind == argc && scenario->name; scenario++)
        passes &= judge(scenario, results);
    return passes ? 0 : 1;
}
