/* Options, environment variables and defaults, in that order of precedence. */
#include "runtime/options.h"

#include "base/environment.h"
#include "base/text.h"
#include "executor/registry.h"

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define DEFAULT(option, value) ((option) = (option) ? (option) : (value))

static const char *variable(const char *name)
{
    const char *value = weft__environment(name);

    return value && *value ? value : NULL;
}

/* Returns 0 if the variable is unset, its word's position plus one, or -1. */
static int choice_in(const char *name, const char *const *words, size_t count)
{
    const char *value = variable(name);

    for (size_t i = 0; value && i < count; i++) {
        if (strcmp(value, words[i]) == 0)
            return (int)i + 1;
    }
    return value ? -1 : 0;
}

static const char *read_environment(weft_runtime_options *options)
{
    static const char *const backends[] = {"io_uring", "epoll"};
    static const char *const policies[] = {"hybrid", "stealing", "placement", "thread-per-core"};
    static const char *const switches[] = {"1", "0"};
    const char *workers = variable("WEFT_WORKERS");
    int backend = choice_in("WEFT_BACKEND", backends, COUNT_OF(backends));
    int policy = choice_in("WEFT_POLICY", policies, COUNT_OF(policies));
    int rescue = choice_in("WEFT_RESCUE", switches, COUNT_OF(switches));

    if (backend < 0 && !options->backend)
        return "WEFT_BACKEND must be io_uring or epoll";
    if (policy < 0 && !options->policy)
        return "WEFT_POLICY must be hybrid, stealing, placement or thread-per-core";
    if (rescue < 0 && !options->rescue)
        return "WEFT_RESCUE must be 0 or 1";
    DEFAULT(options->backend, (weft_backend)backend);
    DEFAULT(options->policy, (weft_policy)policy);
    if (options->on_caller_thread)
        return NULL;
    DEFAULT(options->rescue, (weft_switch)rescue);
    if (workers && !options->workers) {
        uint64_t count;

        if (!weft__text_number(weft__text_of(workers), &count) || count < 1 ||
            count > WEFT__MOST_WORKERS)
            return "WEFT_WORKERS must be a number from 1 to 1024";
        options->workers = (unsigned)count;
    }
    return NULL;
}

static const char *check_given(const weft_runtime_options *options, bool is_test)
{
    if (options->workers > WEFT__MOST_WORKERS || options->max_workers > WEFT__MOST_WORKERS ||
        options->min_workers > WEFT__MOST_WORKERS)
        return "there may be at most 1024 workers";
    if (options->max_workers &&
        (options->workers > options->max_workers || options->min_workers > options->max_workers))
        return "workers and min_workers must not exceed max_workers";
    if (options->workers && options->workers < options->min_workers)
        return "workers must not be below min_workers";
    if (options->spare_workers > WEFT__MOST_SPARES)
        return "there may be at most 64 spare_workers";
    if (options->bind_to_cpus > WEFT_SWITCH_OFF || options->rescue > WEFT_SWITCH_OFF)
        return "bind_to_cpus and rescue must be WEFT_SWITCH_DEFAULT, WEFT_SWITCH_ON or "
               "WEFT_SWITCH_OFF";
    if (options->policy > WEFT_POLICY_THREAD_PER_CORE || options->backend > WEFT_BACKEND_EPOLL)
        return "the policy or the backend is unknown";
    if (options->ring_entries > 32768)
        return "ring_entries must be at most 32768";
    if (options->stall_threshold != 0 && options->stall_threshold < WEFT_US(100))
        return "stall_threshold must be at least 100 microseconds";
    if (options->blocking_keep_alive < 0)
        return "blocking_keep_alive must not be negative";
    if (!options->allocator.allocate != !options->allocator.release)
        return "an allocator needs both allocate and release";
    if (options->on_caller_thread && !is_test &&
        (options->workers > 1 || options->max_workers > 1 || options->min_workers > 0 ||
         options->rescue == WEFT_SWITCH_ON || options->bind_to_cpus == WEFT_SWITCH_ON ||
         options->spare_workers > 0))
        return "on_caller_thread means one worker, without resizing, rescue, spares or binding";
    return NULL;
}

static unsigned clamp(unsigned value, unsigned low, unsigned high)
{
    return value < low ? low : value > high ? high : value;
}

static bool spans_nodes(const struct weft__topology *topology)
{
    for (unsigned i = 1; i < topology->cpu_count; i++) {
        if (topology->cpus[i].node != topology->cpus[0].node)
            return true;
    }
    return false;
}

static void fill_defaults(weft_runtime_options *options, const struct weft__topology *topology)
{
    unsigned most = options->max_workers ?: options->on_caller_thread ? 1 : WEFT__MOST_WORKERS;

    DEFAULT(options->workers, weft__topology_default_workers(topology));
    options->workers = clamp(options->workers, options->min_workers, most);
    DEFAULT(options->max_workers, clamp(topology->cpu_count, options->workers, most));
    DEFAULT(options->policy, WEFT_POLICY_HYBRID);

    bool is_threaded = !options->on_caller_thread;
    DEFAULT(options->bind_to_cpus,
            is_threaded && spans_nodes(topology) && !weft__topology_is_shared(topology)
                ? WEFT_SWITCH_ON
                : WEFT_SWITCH_OFF);
    DEFAULT(options->rescue, is_threaded && options->policy <= WEFT_POLICY_STEALING
                                 ? WEFT_SWITCH_ON
                                 : WEFT_SWITCH_OFF);
    DEFAULT(options->spare_workers, 16);
    if (options->spare_workers < 0 || options->rescue == WEFT_SWITCH_OFF)
        options->spare_workers = 0;
    DEFAULT(options->ring_entries, 256);
    DEFAULT(options->stall_threshold, WEFT_MS(1));
    DEFAULT(options->blocking_threads, 256);
    DEFAULT(options->blocking_queue, 1024);
    DEFAULT(options->blocking_keep_alive, WEFT_SECONDS(10));
    DEFAULT(options->thread_name, "weft");
}

/* A test runtime accepts the real program's options, and overrides those about threads. Round-robin
 * placement keeps the choice of a worker independent of the real clock and of addresses, so that it
 * replays. */
static void fit_to_test(weft_runtime_options *options)
{
    DEFAULT(options->workers, options->min_workers ?: 1);
    DEFAULT(options->max_workers, options->workers);
    options->min_workers = 0;
    options->on_caller_thread = true;
    options->policy = WEFT_POLICY_THREAD_PER_CORE;
    options->rescue = options->bind_to_cpus = WEFT_SWITCH_OFF;
}

const char *weft__options_resolve(weft_runtime_options *options,
                                  const struct weft__topology *topology, bool is_test)
{
    const char *problem = check_given(options, is_test);

    if (problem)
        return problem;
    if (is_test)
        fit_to_test(options);
    if (!(problem = read_environment(options)))
        fill_defaults(options, topology);
    return problem;
}
