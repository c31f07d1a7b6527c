/* Once a stall is over, the threads that rescued its worker have nothing more to do with its I/O.
 */
#include "io/host/stall.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    CONNECTIONS = 1000
};

/* The monitor looks at a busy worker at about this pace, whatever the worker does. */
#define THRESHOLD WEFT_MS(50)

static struct visit visits[CONNECTIONS];

/* Gives how often the monitor has gone to sleep. */
static long count_monitor_sleeps(void)
{
    DIR *threads = opendir("/proc/self/task");
    char path[300], line[200];
    long sleeps = -1;

    CHECK(threads);
    for (const struct dirent *thread; (thread = readdir(threads));) {
        (void)snprintf(path, sizeof path, "/proc/self/task/%s/status", thread->d_name);

        FILE *status = fopen(path, "re");
        if (!status)
            continue;
        if (fgets(line, sizeof line, status) && strstr(line, "weft-watch")) {
            while (fgets(line, sizeof line, status)) {
                if (strncmp(line, "voluntary_ctxt_switches:", 24) == 0)
                    sleeps = strtol(line + 24, NULL, 10);
            }
        }
        (void)fclose(status);
    }
    closedir(threads);
    CHECK(sleeps >= 0);
    return sleeps;
}

static void await_monitor_sleeps(long count)
{
    long goal = count_monitor_sleeps() + count;

    SPIN_UNTIL(count_monitor_sleeps() >= goal);
}

WEFT_ASYNC(ssize_t, echo_bytes, ((weft_socket, socket)), (char byte;))
{
    WEFT_BEGIN;
    for (;;) {
        WEFT_TRY(weft_recv(self->socket, &self->byte, 1));
        WEFT_TRY(weft_send(self->socket, "x", 1));
    }
}

WEFT_ASYNC(ssize_t, serve_and_get_stuck, ((struct stall *, stall)), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < CONNECTIONS; i++)
        CHECK_EQ(weft_spawn_eager(echo_bytes(visits[i].ours), NULL), 0);
    get_stuck(self->stall);
    WEFT_RETURN(0);
}

static void exchange_on_each(void)
{
    char byte;

    for (int i = 0; i < CONNECTIONS; i++) {
        CHECK_EQ(write(visits[i].theirs, "x", 1), 1);
        await_events(visits[i].theirs, POLLIN);
        CHECK_EQ(read(visits[i].theirs, &byte, 1), 1);
    }
}

static void check_monitor_rests(bool has_traffic_in_the_stall)
{
    struct rlimit limit;
    struct stall stall;
    weft_worker_metrics metrics;

    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = 2 * CONNECTIONS + 100;
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
        cr_skip_test("too few descriptors are allowed");

    weft_runtime *runtime =
        START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_ON, .stall_threshold = THRESHOLD);
    for (int i = 0; i < CONNECTIONS; i++)
        visits[i] = open_visit(runtime);
    prepare_stall(&stall, INTERRUPTIBLE);
    stall.task = BEGIN_ON(runtime, 0, serve_and_get_stuck(&stall));
    await_stall(&stall);
    SPIN_UNTIL(weft_metrics_of_worker(runtime, 0, &metrics) == 0 && metrics.stalls > 0);
    if (has_traffic_in_the_stall)
        exchange_on_each();
    else
        await_monitor_sleeps(2); /* It has then finished at least one whole rescue. */
    end_stall(&stall);
    await_idleness(runtime);

    weft_time began = real_time();
    long before = count_monitor_sleeps();
    exchange_on_each();

    long sleeps = count_monitor_sleeps() - before;
    CHECK_AT_MOST(sleeps, 10 + 4 * (real_time() - began) / THRESHOLD);
    stop_runtime(runtime);
}

Test(after_a_stall, connections_that_were_quiet_in_it_do_not_wake_the_monitor)
{
    check_monitor_rests(false);
}

Test(after_a_stall, connections_that_a_spare_served_do_not_wake_the_monitor)
{
    check_monitor_rests(true);
}
