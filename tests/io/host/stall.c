/* Holding a worker. */
#include "io/host/stall.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

void prepare_stall(struct stall *stall, enum stall_kind kind)
{
    *stall = (struct stall){.kind = kind};
    CHECK_EQ(pipe(stall->began), 0);
    CHECK_EQ(pipe(stall->release), 0);
}

/* A child that the C library knows nothing of runs this too, so it makes only bare system calls. */
static void say_so_and_wait(const struct stall *stall)
{
    char byte = 0;

    syscall(SYS_write, stall->began[1], &byte, 1);
    while (syscall(SYS_read, stall->release[0], &byte, 1) < 0 && errno == EINTR)
        continue;
}

void get_stuck(struct stall *stall)
{
    stall->was_reached = true;
    if (stall->kind == INTERRUPTIBLE) {
        say_so_and_wait(stall);
        return;
    }

    /* Nothing but a fatal signal interrupts the parent of a vfork. The child shares the table of
     * descriptors, so that it keeps no socket open which the test closes. */
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_VFORK | CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
        say_so_and_wait(stall);
        syscall(SYS_exit_group, 0);
    }
    check_child(child);
}

void await_stall(struct stall *stall)
{
    await_events(stall->began[0], POLLIN);
    CHECK(stall->was_reached);
}

WEFT_ASYNC(ssize_t, hold_worker, ((struct stall *, stall)), ())
{
    WEFT_BEGIN;
    get_stuck(self->stall);
    WEFT_RETURN(0);
}

void begin_stall(struct stall *stall, weft_runtime *runtime, enum stall_kind kind)
{
    prepare_stall(stall, kind);
    stall->task = BEGIN_ON(runtime, 0, hold_worker(stall));
    await_stall(stall);
}

void end_stall(struct stall *stall)
{
    CHECK_EQ(write(stall->release[1], "x", 1), 1);
    CHECK_EQ(finish(stall->task), 0);
}
