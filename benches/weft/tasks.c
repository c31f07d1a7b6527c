/* weft's contestant in the task workloads. */
#include "workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const struct {
    const char *name;
    workload *run;
} workloads[] = {
    {"spawn", run_spawn},
    {"spawn-outside", run_spawn_outside},
    {"spawn-to", run_spawn_to},
    {"live", run_live},
    {"fib", run_fib},
    {"skynet", run_skynet},
    {"skynet-spawn", run_skynet_spawn},
    {"nqueens", run_nqueens},
    {"lopsided", run_lopsided},
    {"yield", run_yield},
    {"timeout", run_timeout},
    {"timers", run_timers},
    {"sleep", run_sleep},
    {"ticks", run_ticks},
    {"ping-pong", run_ping_pong},
    {"mpsc", run_mpsc},
    {"select", run_select},
    {"broadcast", run_broadcast},
    {"mutex", run_mutex},
    {"mutex-fair", run_mutex_fair},
    {"accounts", run_accounts},
    {"cache", run_cache},
    {"serial", run_serial},
    {"pipeline", run_pipeline},
    {"pipeline-light", run_pipeline_light},
    {"bursts", run_bursts},
    {"map-reduce", run_map_reduce},
    {"fan-in", run_fan_in},
    {"stencil", run_stencil},
    {"crawl", run_crawl},
    {"fanout", run_fanout},
    {"fanout-mixed", run_fanout_mixed},
    {"overlap", run_overlap},
    {"shards", run_shards},
    {"shards-40us", run_shards_40us},
    {"blocking", run_blocking},
    {"blocking-empty", run_blocking_empty},
    {"offload", run_offload},
    {"offload-60us", run_offload_60us},
    {"offload-sleep", run_offload_sleep},
    {"file-read", run_file_read},
    {"background", run_background},
    {"background-remote", run_background_remote},
    {"background-ungrouped", run_background_ungrouped},
    {"shares", run_shares},
    {"shares-pinned", run_shares_pinned},
};

static workload *find_workload(const char *name)
{
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(name, workloads[i].name) == 0)
            return workloads[i].run;
    errx(2, "no workload '%s'", name);
}

static weft_time process_cpu_time(void)
{
    struct timespec time;

    must(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time));
    return WEFT_SECONDS(time.tv_sec) + time.tv_nsec;
}

/* The harness ignores these. They tell somebody who runs a workload by hand where it ran. */
static void print_scheduling(weft_runtime *runtime)
{
    uint64_t steals = 0, stalls = 0, parks = 0;

    for (int number = 0; number < (int)weft_worker_limit(runtime); number++) {
        weft_worker_metrics worker;

        if (weft_metrics_of_worker(runtime, number, &worker) < 0)
            continue;
        printf(" polls%d=%" PRIu64, number, worker.polls);
        for (int distance = 0; distance < WEFT_DISTANCES; distance++)
            steals += worker.steals[distance];
        stalls += worker.stalls;
        parks += worker.parks;
    }
    printf(" steals=%" PRIu64 " stalls=%" PRIu64 " parks=%" PRIu64, steals, stalls, parks);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: weft_tasks WORKLOAD WORKERS COUNT [FILE]");

    workload *chosen = find_workload(argv[1]);
    weft_runtime_options options = {.workers = (unsigned)strtoul(argv[2], NULL, 10)};
    struct run run = {.count = strtoull(argv[3], NULL, 10), .file = argv[4]};

    must(weft_runtime_create(&run.runtime, &options));

    weft_time cpu_before = process_cpu_time(), began = weft_now();
    uint64_t answer = chosen(&run);
    weft_time elapsed = weft_now() - began, cpu = process_cpu_time() - cpu_before;

    printf("answer=%" PRIu64 " ns=%" PRId64 " cpu_ns=%" PRId64 " peak_bytes=%lld%s", answer,
           elapsed, cpu, memory_in_use("VmHWM"), run.figures);
    print_scheduling(run.runtime);
    putchar('\n');
    return 0;
}
