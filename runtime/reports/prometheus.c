/* The metrics as Prometheus text. It reads them through the public calls. */
#include "executor/registry.h"
#include "runtime/reports/printer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weft/metrics.h>
#include <weft/worker.h>

/* One uint64_t, unsigned or bool of a metrics struct. A name that ends in _total is a counter. */
struct series {
    size_t offset, size;
    const char *name, *help;
};

#define OF_RUNTIME(field) offsetof(weft_runtime_metrics, field), sizeof(uint64_t)
#define OF_WORKER(field) \
    offsetof(weft_worker_metrics, field), sizeof((weft_worker_metrics){0}.field)

static const struct series runtime_series[] = {
    {OF_RUNTIME(workers), "workers", "Workers in service."},
    {OF_RUNTIME(tasks), "tasks", "Live tasks and blocking jobs."},
    {OF_RUNTIME(tasks_finished), "tasks_finished_total", "Tasks and blocking jobs that ended."},
    {OF_RUNTIME(blocking_threads), "blocking_threads", "Threads in the blocking pool."},
    {OF_RUNTIME(blocking_idle_threads), "blocking_idle_threads", "Blocking threads asleep."},
    {OF_RUNTIME(blocking_queued), "blocking_queued", "Blocking jobs in the queue."},
    {OF_RUNTIME(blocking_running), "blocking_running", "Blocking jobs that have a thread."},
    {OF_RUNTIME(blocking_finished), "blocking_finished_total", "Blocking jobs that have run."},
    {OF_RUNTIME(memory_bytes), "memory_bytes", "Memory held for tasks, frames and queues."},
    {OF_RUNTIME(memory_allocations), "memory_allocations_total", "Calls of the allocator."},
    {0}};

static const struct series worker_series[] = {
    {OF_WORKER(is_in_service), "worker_in_service", "Whether it takes new tasks."},
    {OF_WORKER(is_parked), "worker_parked", "Whether it is asleep."},
    {OF_WORKER(is_stuck), "worker_stuck", "Whether a task has held it past the threshold."},
    {OF_WORKER(queued_new), "worker_queued_new", "Stealable tasks that go first, mostly new."},
    {OF_WORKER(queued_woken), "worker_queued_woken", "Other stealable tasks that wait to run."},
    {OF_WORKER(pinned_tasks), "worker_pinned_tasks", "Live tasks that are pinned to it."},
    {OF_WORKER(memory_bytes), "worker_memory_bytes", "Memory that its pool holds."},
    {OF_WORKER(polls), "worker_polls_total", "Times that it ran a task."},
    {OF_WORKER(tasks_spawned), "worker_tasks_spawned_total", "Tasks and jobs created on it."},
    {OF_WORKER(tasks_finished), "worker_tasks_finished_total", "Tasks that ended on it."},
    {OF_WORKER(placements), "worker_placements_total", "Tasks for which it chose a worker."},
    {OF_WORKER(parks), "worker_parks_total", "Times that it went to sleep."},
    {OF_WORKER(stalls), "worker_stalls_total", "Times that it was found stuck."},
    {OF_WORKER(rescues), "worker_rescues_total", "Tasks that it took from stuck workers."},
    {OF_WORKER(timers_fired), "worker_timers_fired_total", "Timers that it fired."},
    {OF_WORKER(system_calls), "worker_system_calls_total", "System calls of its I/O driver."},
    {OF_WORKER(refused_cpu_bindings), "worker_refused_cpu_bindings_total",
     "Refusals to bind its CPU."},
    {OF_WORKER(refused_memory_bindings), "worker_refused_memory_bindings_total",
     "Refusals to bind memory."},
    {0}};

#define OF_GROUP(field) offsetof(weft_group_metrics, field), sizeof((weft_group_metrics){0}.field)

static const struct series group_series[] = {
    {OF_GROUP(weight), "group_weight", "Its share of a contended worker."},
    {OF_GROUP(is_background), "group_background", "Whether it runs only on what others leave."},
    {OF_GROUP(queued), "group_queued", "Stealable tasks that wait to run."},
    {OF_GROUP(polls), "group_polls_total", "Times that one of its tasks ran."},
    {OF_GROUP(run_time), "group_run_seconds_total", "Time that workers spent on its tasks."},
    {0}};

struct worker {
    unsigned number;
    weft_worker_metrics metrics;
};

struct workers {
    struct worker *first, *end;
};

static void introduce(struct weft__printer *out, const char *name, const char *help)
{
    const char *type = strstr(name, "_total")     ? "counter"
                       : strstr(name, "_seconds") ? "histogram"
                                                  : "gauge";

    weft__print(out, "# HELP weft_%s %s\n# TYPE weft_%s %s\n", name, help, name, type);
}

static uint64_t value_of(const struct series *series, const void *metrics)
{
    const void *field = (const char *)metrics + series->offset;

    if (series->size == sizeof(unsigned))
        return *(const unsigned *)field;
    return series->size == sizeof(bool) ? *(const bool *)field : *(const uint64_t *)field;
}

static void print_places(struct weft__printer *out, struct workers workers)
{
    introduce(out, "worker_info", "Its CPU and NUMA node, or -1 if it is not bound.");
    for (const struct worker *worker = workers.first; worker != workers.end; worker++)
        weft__print(out, "weft_worker_info{worker=\"%u\",cpu=\"%d\",node=\"%d\",spare=\"%d\"} 1\n",
                    worker->number, worker->metrics.cpu, worker->metrics.node,
                    worker->metrics.is_spare);
}

static void print_steals(struct weft__printer *out, struct workers workers)
{
    static const char *const distances[WEFT_DISTANCES] = {"core", "cache", "node", "remote"};

    introduce(out, "worker_steals_total",
              "Tasks that it stole, by what it shares with the victim.");
    for (const struct worker *worker = workers.first; worker != workers.end; worker++) {
        for (unsigned i = 0; i < WEFT_DISTANCES; i++)
            weft__print(out,
                        "weft_worker_steals_total{worker=\"%u\",distance=\"%s\"} %" PRIu64 "\n",
                        worker->number, distances[i], worker->metrics.steals[i]);
    }
}

#define DELAY "worker_scheduling_delay_seconds"

static void print_delays(struct weft__printer *out, const struct worker *worker)
{
    const weft_histogram *delays = &worker->metrics.scheduling_delay;
    uint64_t count = 0;

    for (unsigned bucket = 0; bucket < WEFT_HISTOGRAM_BUCKETS; bucket++) {
        count += delays->buckets[bucket];
        weft__print(out, "weft_" DELAY "_bucket{worker=\"%u\",le=\"", worker->number);
        if (bucket < WEFT_HISTOGRAM_BUCKETS - 1)
            weft__print_decimal(out, (uint64_t)1 << bucket, 6);
        else
            weft__print(out, "+Inf");
        weft__print(out, "\"} %" PRIu64 "\n", count);
    }
    weft__print(out, "weft_" DELAY "_sum{worker=\"%u\"} ", worker->number);
    weft__print_decimal(out, delays->sum, 9);
    weft__print(out, "\nweft_" DELAY "_count{worker=\"%u\"} %" PRIu64 "\n", worker->number, count);
}

static void print_workers(struct weft__printer *out, struct workers workers)
{
    print_places(out, workers);
    for (const struct series *series = worker_series; series->name; series++) {
        introduce(out, series->name, series->help);
        for (const struct worker *worker = workers.first; worker != workers.end; worker++)
            weft__print(out, "weft_%s{worker=\"%u\"} %" PRIu64 "\n", series->name, worker->number,
                        value_of(series, &worker->metrics));
    }
    print_steals(out, workers);
    introduce(out, DELAY, "From a wake-up to its poll, for a sample of wake-ups.");
    for (const struct worker *worker = workers.first; worker != workers.end; worker++)
        print_delays(out, worker);
}

static void print_group_series(struct weft__printer *out, const weft_group_metrics *groups,
                               unsigned count, const struct series *series)
{
    introduce(out, series->name, series->help);
    for (const weft_group_metrics *group = groups; group != groups + count; group++) {
        weft__print(out, "weft_%s{group=\"", series->name);
        weft__print_escaped(out, group->name, WEFT__FOR_TEXT);
        weft__print(out, "\"} ");
        if (strstr(series->name, "_seconds"))
            weft__print_decimal(out, value_of(series, group), 9);
        else
            weft__print(out, "%" PRIu64, value_of(series, group));
        weft__print(out, "\n");
    }
}

static void print_groups(struct weft__printer *out, const struct weft__registry *registry)
{
    weft_group_metrics groups[WEFT_GROUPS_MAX];
    unsigned count = weft__group_count(registry->workers[0]);

    for (unsigned group = 0; group < count; group++)
        weft_metrics_of_group(&registry->groups[group], &groups[group]);
    for (const struct series *series = group_series; series->name; series++)
        print_group_series(out, groups, count, series);
}

int weft_metrics_write(const weft_runtime *runtime, FILE *stream)
{
    struct weft__printer out = {.stream = stream};
    weft_runtime_metrics whole;
    struct workers workers;

    if (!stream || weft_metrics_of_runtime(runtime, &whole) < 0)
        return -EINVAL;
    if (!(workers.first = workers.end = calloc(weft_worker_limit(runtime), sizeof *workers.first)))
        return -ENOMEM;
    for (unsigned number = 0; number < weft_worker_limit(runtime); number++) {
        if (weft_metrics_of_worker(runtime, number, &workers.end->metrics) == 0)
            workers.end++->number = number;
    }
    for (const struct series *series = runtime_series; series->name; series++) {
        introduce(&out, series->name, series->help);
        weft__print(&out, "weft_%s %" PRIu64 "\n", series->name, value_of(series, &whole));
    }
    print_workers(&out, workers);
    print_groups(&out, weft__registry_of(runtime));
    free(workers.first);
    return weft__print_end(&out);
}
