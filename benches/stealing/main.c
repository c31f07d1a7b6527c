/* Compares hierarchical with flat stealing on modelled machines, and prints a Markdown table.
 * The output depends only on the options. */
#include "scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct shape {
    unsigned workers, nodes;
} shapes[] = {{8, 1}, {8, 2}, {32, 2}, {32, 4}, {64, 1}, {64, 4}, {128, 8}, {256, 2}, {256, 8}};

struct options {
    unsigned runs, remote_percent;
};

static struct outcome total(const struct machine *machine, const struct workload *load,
                            enum stealing stealing, unsigned runs)
{
    struct outcome sum = {0};

    for (unsigned seed = 1; seed <= runs; seed++) {
        struct outcome one = play(machine, load, stealing, seed);

        sum.makespan_ns += one.makespan_ns;
        sum.cross_steals += one.cross_steals;
        sum.cross_tasks += one.cross_tasks;
        sum.tasks += one.tasks;
        sum.wait_ns += one.wait_ns;
    }
    return sum;
}

static void print_ratio(double ours, double flat)
{
    if (flat > 0)
        printf(" %.3f |", ours / flat);
    else
        printf(" - |");
}

/* Returns false for a missed target. With one node there is nothing to cross, so no target. */
static bool compare(const struct workload *load, struct shape shape, struct options options)
{
    /* A small machine runs few tasks, so it needs more runs for the same precision. */
    unsigned runs = options.runs * 256 / shape.workers;
    struct machine machine;

    machine_build(&machine, shape.workers, shape.nodes, options.remote_percent);
    struct outcome flat = total(&machine, load, STEAL_FLAT, runs);
    struct outcome ours = total(&machine, load, STEAL_HIERARCHICAL, runs);
    bool met = ours.cross_steals * 5 <= flat.cross_steals && ours.makespan_ns <= flat.makespan_ns;

    machine_destroy(&machine);
    printf("| %s | %u | %u | %.0f / %.0f |", load->name, shape.workers, shape.nodes,
           (double)ours.cross_steals / runs, (double)flat.cross_steals / runs);
    print_ratio((double)ours.cross_steals, (double)flat.cross_steals);
    print_ratio((double)ours.cross_tasks, (double)flat.cross_tasks);
    printf(" %.2f / %.2f |", (double)ours.makespan_ns / runs / 1e6,
           (double)flat.makespan_ns / runs / 1e6);
    print_ratio((double)ours.makespan_ns, (double)flat.makespan_ns);
    print_ratio((double)ours.wait_ns, (double)flat.wait_ns);
    printf(" %s |\n", shape.nodes == 1 ? "-" : met ? "met" : "missed");
    return met || shape.nodes == 1;
}

static bool parse_number(const char *text, unsigned minimum, unsigned *number)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);

    *number = (unsigned)value;
    return end != text && !*end && value >= minimum && value <= 1000;
}

static bool parse_options(int argc, char **argv, struct options *options)
{
    for (int i = 1; i < argc; i++) {
        const char *name = argv[i], *value = i + 1 < argc ? argv[i + 1] : "";

        if (!strcmp(name, "--runs") && parse_number(value, 1, &options->runs))
            i++;
        else if (!strcmp(name, "--remote-percent") &&
                 parse_number(value, 0, &options->remote_percent))
            i++;
        else
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    struct options options = {.runs = 8, .remote_percent = 15};
    unsigned missed = 0;

    if (!parse_options(argc, argv, &options)) {
        fputs("usage: stealing [--runs 1..1000] [--remote-percent 0..1000]\n", stderr);
        return 2;
    }
    puts("Modelled, not measured. Pairs and ratios are hierarchical / flat.\n");
    puts("| Load | Workers | Nodes | Cross-node steals | Ratio | Tasks crossing | Makespan, ms "
         "| Ratio | Queue wait | Target |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|---|");
    for (size_t load = 0; load < WORKLOAD_COUNT; load++)
        for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
            missed += !compare(&workloads[load], shapes[shape], options);
    printf("\nTargets missed: %u\n", missed);
    return 0;
}
