/* What a child inherits from the pool thread that starts it. */
#include "io/host/host.h"

#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define JOB_ON(runtime, job)                                    \
    ({                                                          \
        pending begun;                                          \
        CHECK_EQ(weft_spawn_blocking(runtime, job, &begun), 0); \
        begun;                                                  \
    })

static sigset_t only(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static bool is_blocked(int number)
{
    sigset_t blocked;

    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, number);
}

WEFT_BLOCKING(ssize_t, start_and_terminate, ())
{
    pid_t child;
    int status;

    CHECK_EQ(weft_blocking_unblock_signals(), 0);
    CHECK_EQ(posix_spawnp(&child, "sleep", NULL, NULL, (char *[]){"sleep", "600", NULL}, environ),
             0);
    CHECK_EQ(kill(child, SIGTERM), 0);
    /* The kernel has already chosen the cause of death, unless the child blocks the first. */
    CHECK_EQ(kill(child, SIGKILL), 0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status;
}

Test(inheritance, a_program_that_a_job_starts_after_unblocking_obeys_sigterm)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);

    CHECK_EQ(finish(JOB_ON(runtime, start_and_terminate())), SIGTERM);
    stop_runtime(runtime);
}

WEFT_BLOCKING(ssize_t, blocks, ((int, number), (int, unblockings)))
{
    for (int i = 0; i < unblockings; i++)
        CHECK_EQ(weft_blocking_unblock_signals(), 0);
    return is_blocked(number);
}

Test(inheritance, unblocking_lasts_for_one_job_and_spares_what_the_program_blocks_or_awaits)
{
    sigset_t set = only(SIGUSR2);
    weft_signals signals;

    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
    CHECK_EQ(weft_blocking_unblock_signals(), -EPERM);

    weft_runtime *runtime = START_RUNTIME(.workers = 1, .blocking_threads = 1);
    CHECK(finish(JOB_ON(runtime, blocks(SIGUSR2, 1))));
    CHECK(!finish(JOB_ON(runtime, blocks(SIGUSR1, 2))));
    CHECK(finish(JOB_ON(runtime, blocks(SIGUSR1, 0))));
    CHECK_EQ(weft_signals_open(&signals, SIGUSR1), 0);
    CHECK(finish(JOB_ON(runtime, blocks(SIGUSR1, 1))));
    stop_runtime(runtime);
}

WEFT_BLOCKING(ssize_t, outlast_signals, ((atomic_int *, stage)))
{
    *stage = 1;
    SPIN_UNTIL(*stage == 2);
    return 0;
}

Test(inheritance, signals_that_the_program_blocks_while_a_job_runs_wait_for_it)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    atomic_int stage = 0;
    pending job = JOB_ON(runtime, outlast_signals(&stage));
    sigset_t own = only(SIGUSR1);
    struct sigaction disposition;
    weft_signals signals;
    int number;

    SPIN_UNTIL(stage == 1);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &own, NULL), 0);
    CHECK_EQ(weft_signals_open(&signals, SIGTERM), 0);
    CHECK(sigaction(SIGTERM, NULL, &disposition) == 0 && disposition.sa_handler == SIG_DFL);
    CHECK(kill(getpid(), SIGUSR1) == 0 && kill(getpid(), SIGTERM) == 0);
    stage = 2;
    CHECK_EQ(finish(job), 0);
    CHECK(sigwait(&own, &number) == 0 && number == SIGUSR1);
    CHECK_EQ(weft_block_on(runtime, weft_signals_next(signals), &number), 0);
    CHECK_EQ(number, SIGTERM);
    stop_runtime(runtime);
}

/* Gives the status of a child that exits with 1 if it blocks SIGTERM. */
static int fork_and_report(void)
{
    pid_t child = fork_child();
    int status;

    if (child == 0)
        _exit(is_blocked(SIGTERM));
    CHECK_EQ(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

WEFT_BLOCKING(ssize_t, fork_in_job, ((bool, blocks_all)))
{
    sigset_t all, before;

    sigfillset(&all);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, blocks_all ? &all : NULL, &before), 0);

    int blocks_sigterm = fork_and_report();
    CHECK_EQ(pthread_sigmask(SIG_SETMASK, &before, NULL), 0);
    return blocks_sigterm;
}

WEFT_ASYNC(ssize_t, fork_in_task, (), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(fork_and_report());
}

Test(inheritance, a_forked_child_blocks_nothing_unless_the_program_chose_its_thread_s_mask)
{
    weft_signals signals;

    CHECK_EQ(weft_signals_open(&signals, SIGTERM), 0);

    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    CHECK(!finish(JOB_ON(runtime, fork_in_job(false))));
    CHECK(!CALL_ON(runtime, 0, fork_in_task()));
    CHECK(finish(JOB_ON(runtime, fork_in_job(true))));
    CHECK(fork_and_report());
    stop_runtime(runtime);
}

/* The child has the kernel kill it when the thread that started it ends. */
WEFT_BLOCKING(ssize_t, start_tied_child, ((const int *, talk), (pid_t *, thread)))
{
    pid_t child = fork_child();
    char byte = 0;

    if (child == 0)
        _exit(write(talk[1], &byte, 1) != 1 || read(talk[1], &byte, 1) != 1);
    CHECK_EQ(read(talk[0], &byte, 1), 1);
    *thread = (pid_t)syscall(SYS_gettid);
    return child;
}

Test(inheritance, the_thread_that_starts_a_child_outlasts_its_keep_alive_and_its_runtime)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .blocking_keep_alive = WEFT_MS(1));
    int talk[2];
    pid_t thread;

    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, talk), 0);

    pid_t child = (pid_t)finish(JOB_ON(runtime, start_tied_child(talk, &thread)));
    CHECK_EQ(CALL_ON(runtime, 0, sleep_repeatedly(50)), 0);
    stop_runtime(runtime);
    CHECK_EQ(write(talk[0], "x", 1), 1);
    check_child(child);
    SPIN_UNTIL(syscall(SYS_tgkill, getpid(), thread, 0) < 0);
}
