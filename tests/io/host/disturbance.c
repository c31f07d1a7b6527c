/* The runtime does not show as waiting for a disk, and does not interrupt the host's threads. */
#include "io/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    WORKERS = 24
};

/* Gives how many threads of the whole machine are in iowait. Linux has no count for one process. */
static long count_threads_in_iowait(void)
{
    FILE *statistics = fopen("/proc/stat", "re");
    char *line = NULL;
    size_t capacity = 0;
    long count = -1;

    while (statistics && getline(&line, &capacity, statistics) > 0) {
        if (strncmp(line, "procs_blocked ", 14) == 0)
            count = strtol(line + 14, NULL, 10);
    }
    free(line);
    if (statistics)
        (void)fclose(statistics);
    if (count < 0)
        cr_skip_test("/proc/stat has no count of blocked threads");
    return count;
}

/* Other processes only add to the count, so low readings clear the workers. It takes several, since
 * a worker says that it is parked just before it sleeps. */
static void check_no_iowait(const weft_runtime *runtime)
{
    await_idleness(runtime);
    for (int reading = 0; reading < 20; reading++) {
        usleep(1000);
        SPIN_UNTIL(count_threads_in_iowait() < WORKERS / 2);
    }
}

Test(disturbance, workers_with_nothing_to_do_are_not_in_iowait)
{
    weft_runtime *runtime = START_RUNTIME(.workers = WORKERS);

    check_no_iowait(runtime);
    stop_runtime(runtime);
}

WEFT_ASYNC(ssize_t, work_and_wait, ((weft_file, file)), (struct connection ends;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_file_write(self->file, "x", 1, 0), 1);
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_AWAIT(send_sample(self->ends.ours, 0, 1), 1);
    CHECK_EQ(weft_spawn_local(weft_timeout(10 * PATIENCE, receive_and_drop(self->ends.ours)), NULL),
             0);
    WEFT_AWAIT(settle());
    WEFT_RETURN(0);
}

static void give_each_worker_a_connection(weft_runtime *runtime)
{
    weft_file file;

    CHECK_EQ(weft_file_adopt(&file, open_scratch_file(0)), 0);
    for (int worker = 0; worker < (int)weft_worker_count(runtime); worker++)
        CHECK_EQ(CALL_ON(runtime, worker, work_and_wait(file)), 0);
}

Test(disturbance, workers_that_wait_for_the_network_are_not_in_iowait)
{
    weft_runtime *runtime = START_RUNTIME(.workers = WORKERS);

    give_each_worker_a_connection(runtime);
    check_no_iowait(runtime);
    stop_runtime(runtime);
}

/* A ring that is torn down interrupts the threads that have used it, some tens of milliseconds
 * later. Unlike most calls, epoll_wait is not restarted, so it shows that. */
static void check_thread_is_left_alone(void)
{
    int set = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event;

    CHECK_EQ(epoll_wait(set, &event, 1, 250) < 0 ? errno : 0, 0);
    close(set);
}

Test(disturbance, the_thread_that_creates_a_runtime_is_not_interrupted)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);

    check_thread_is_left_alone();
    stop_runtime(runtime);
}

Test(disturbance, the_thread_that_destroys_a_runtime_is_not_interrupted)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);

    give_each_worker_a_connection(runtime);
    stop_runtime(runtime);
    check_thread_is_left_alone();
}

Test(disturbance, a_thread_that_cancels_closes_and_resizes_is_not_interrupted)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .max_workers = 2);
    struct visit visit = open_visit(runtime);
    int added = weft_worker_add(runtime);
    pending reader = BEGIN_ON(runtime, added, receive_and_drop(visit.ours));

    settle_worker(runtime, added);
    weft_cancel(reader);
    CHECK_EQ(finish(reader), -ECANCELED);
    reader = BEGIN_ON(runtime, added, receive_and_drop(visit.ours));
    settle_worker(runtime, added);
    CHECK_EQ(weft_close(visit.ours), 0);
    CHECK_EQ(finish(reader), -ECANCELED);
    CHECK_EQ(weft_worker_retire(runtime, added), 0);
    check_thread_is_left_alone();
    stop_runtime(runtime);
}
