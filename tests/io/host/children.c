/* What Linux shows of a child: its descriptors' flags, its ids, and its end. */
#include "io/host/host.h"
#include "support/process.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <weft/terminal.h>

static const char *const sleeper[] = {"sleep", "600", NULL};

#define RESULT_OF(runtime, call)                                    \
    ({                                                              \
        int result_of_call;                                         \
        CHECK_EQ(weft_block_on(runtime, call, &result_of_call), 0); \
        result_of_call;                                             \
    })

/* Gives what follows `label` on a line of one of the child's files in /proc. */
static const char *line_of(const weft_process *child, const char *file, const char *label)
{
    static char line[256];
    char path[64];

    (void)snprintf(path, sizeof path, "/proc/%d/%s", child->id, file);

    FILE *lines = fopen(path, "re");
    CHECK(lines);
    do
        CHECK(fgets(line, sizeof line, lines));
    while (strncmp(line, label, strlen(label)) != 0);
    CHECK_EQ(fclose(lines), 0);
    return line + strlen(label);
}

static bool blocks_in_child(weft_runtime *runtime, weft_io io)
{
    weft_child_descriptor further = {weft_io_descriptor(io), 7};
    weft_process child;

    CHECK_EQ(RESULT_OF(runtime,
                       weft_process_spawn(&child, sleeper, .input = WEFT_REDIRECT_TO(further.from),
                                          .descriptors = &further, .descriptor_count = 1)),
             0);

    long flags = strtol(line_of(&child, "fdinfo/0", "flags:"), NULL, 8);
    CHECK_EQ(strtol(line_of(&child, "fdinfo/7", "flags:"), NULL, 8), flags);
    CHECK_EQ(RESULT_OF(runtime, weft_process_close(&child)), 0);
    return !(flags & O_NONBLOCK);
}

Test(children, pipes_terminals_and_connections_block_in_the_child_and_never_in_the_parent)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF);
    struct visit visit = open_visit(runtime), sink = open_visit(runtime);
    weft_pipe pipe[2], master, slave;
    weft_address address;

    CHECK_EQ(weft_pipe_create(&pipe[0], &pipe[1]), 0);
    CHECK_EQ(weft_terminal_create(&master, &slave), 0);
    CHECK(blocks_in_child(runtime, pipe[0].io));
    CHECK(blocks_in_child(runtime, pipe[1].io));
    CHECK(blocks_in_child(runtime, slave.io));
    CHECK(blocks_in_child(runtime, visit.ours.io));
    CHECK(!blocks_in_child(runtime, open_listener(&address).io));
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(0, read_sample(pipe[0], 0, 1))), -ETIMEDOUT);
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(0, read_sample(slave, 0, 1))), -ETIMEDOUT);
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(0, receive_and_drop(visit.ours))), -ETIMEDOUT);
    CHECK_EQ(
        CALL_ON(runtime, 0, weft_timeout(WEFT_MS(20), weft_splice(visit.ours, sink.ours, pipe, 1))),
        -ETIMEDOUT);
    stop_runtime(runtime);
}

Test(children, a_shared_master_reads_0_once_its_slave_has_gone)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_pipe master, slave, shared;

    CHECK_EQ(weft_terminal_create(&master, &slave), 0);
    CHECK_EQ(weft_pipe_open(&shared, weft_descriptor(master)), 0);
    CHECK_EQ(weft_close(slave), 0);
    CHECK_EQ(CALL_ON(runtime, 0, read_sample(shared, 0, 1)), 0);
    stop_runtime(runtime);
}

Test(children, credentials_replace_every_id_or_start_nothing)
{
    const weft_credentials other = {12345, 23456, (const gid_t[]){7, 8}, 2};
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    uid_t user = geteuid();
    weft_process child;
    int status = RESULT_OF(runtime, weft_process_spawn(&child, sleeper, .credentials = &other));

    if (user != 0) {
        CHECK_EQ(status, -EPERM);
    } else if (status == -EPERM || status == -EINVAL) {
        cr_skip_test("root cannot become another user here");
    } else {
        CHECK_EQ(status, 0);
        cr_assert_str_eq(line_of(&child, "status", "Uid:"), "\t12345\t12345\t12345\t12345\n");
        cr_assert_str_eq(line_of(&child, "status", "Gid:"), "\t23456\t23456\t23456\t23456\n");
        cr_assert_str_eq(line_of(&child, "status", "Groups:"), "\t7 8 \n");
    }
    CHECK_EQ(geteuid(), user);
    CHECK_EQ(RESULT_OF(runtime, weft_process_close(&child)), 0);
    stop_runtime(runtime);
}

Test(children, other_descriptors_are_closed_without_close_range_too)
{
    static const char *const probe[] = {"test", "-e", "/proc/self/fd/77", NULL};
    weft_process child;

    forbid(436 /* close_range */, ENOSYS);
    CHECK_EQ(dup2(STDERR_FILENO, 77), 77);

    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    for (int keeps = 0; keeps < 2; keeps++) {
        CHECK_EQ(RESULT_OF(runtime, weft_process_spawn(&child, probe, .keep_descriptors = keeps)),
                 0);
        CHECK_EQ(RESULT_OF(runtime, weft_process_join(&child)), W_EXITCODE(!keeps, 0));
        CHECK_EQ(RESULT_OF(runtime, weft_process_close(&child)), 0);
    }
    stop_runtime(runtime);
}

Test(children, a_detached_child_leaves_no_zombie_even_after_its_runtime)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_process child;

    CHECK_EQ(RESULT_OF(runtime, weft_process_spawn(&child, sleeper)), 0);

    pid_t id = child.id;
    CHECK_EQ(weft_process_detach(&child), 0);
    stop_runtime(runtime);
    CHECK_EQ(kill(id, SIGKILL), 0);
    SPIN_UNTIL(kill(id, 0) < 0);
}

/* A child that has ended is its tracer's until that collects it, yet its pidfd is ready. */
Test(children, a_join_waits_quietly_for_a_tracer_to_let_go)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_worker_metrics before, after;
    weft_process child;
    int attached[2];
    bool has_attached;

    CHECK_EQ(RESULT_OF(runtime, weft_process_spawn(&child, sleeper)), 0);
    CHECK_EQ(pipe(attached), 0);

    pid_t tracer = fork_child();
    if (tracer == 0) {
        has_attached = ptrace(PTRACE_SEIZE, child.id, 0, 0) == 0;
        CHECK_EQ(write(attached[1], &has_attached, 1), 1);
        for (;;)
            pause();
    }
    CHECK_EQ(read(attached[0], &has_attached, 1), 1);
    CHECK_EQ(weft_process_kill(&child, SIGKILL), 0);
    if (!has_attached) {
        kill(tracer, SIGKILL);
        cr_skip_test("tracing a sibling is not allowed here");
    }
    SPIN_UNTIL(strchr(line_of(&child, "status", "State:"), 'Z'));
    CHECK_EQ(weft_metrics_of_worker(runtime, 0, &before), 0);
    CHECK_EQ(RESULT_OF(runtime, weft_timeout(WEFT_MS(100), weft_process_join(&child))), -ETIMEDOUT);
    CHECK_EQ(weft_metrics_of_worker(runtime, 0, &after), 0);
    CHECK_AT_MOST(after.system_calls - before.system_calls, 100);
    CHECK_EQ(kill(tracer, SIGKILL), 0);
    CHECK_EQ(RESULT_OF(runtime, weft_process_join(&child)), SIGKILL);
    CHECK_EQ(RESULT_OF(runtime, weft_process_close(&child)), 0);
    stop_runtime(runtime);
}
