/* The system calls on children that have started. */
#include "io/drivers/posix/process.h"

#include "io/drivers/posix/libc_gaps.h"

#include <signal.h>
#include <sys/wait.h>

enum {
    DUMPED_CORE = 0x80 /* in a wait's status */
};

int weft__signal_child(pid_t id, bool leads_group, int signal)
{
    return weft__system_status(kill(leads_group ? -id : id, signal));
}

static int wait_for(pid_t id, int options)
{
    siginfo_t end = {0};

    if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)id, &end, WEXITED | options)) < 0)
        return -errno;
    switch (end.si_pid ? end.si_code : 0) {
    case CLD_EXITED:
        return end.si_status << 8;
    case CLD_KILLED:
        return end.si_status;
    case CLD_DUMPED:
        return end.si_status | DUMPED_CORE;
    default:
        /* A child that has asked its parent to trace it also reports each stop. */
        return -EAGAIN;
    }
}

int weft__check_child(pid_t id)
{
    return wait_for(id, WNOHANG | WNOWAIT);
}

int weft__reap_child(pid_t id, bool may_block)
{
    int status;

    do
        status = wait_for(id, may_block ? 0 : WNOHANG);
    while (status == -EAGAIN && may_block);
    return status;
}

static void *reap_in_background(void *id)
{
    weft__thread_name("weft", "reaper", -1);
    weft__reap_child((pid_t)(intptr_t)id, true);
    return NULL;
}

/* The child may outlive every runtime, so it gets a thread that belongs to none. */
int weft__detach_child(pid_t id)
{
    weft__thread thread;

    if (weft__reap_child(id, false) != -EAGAIN)
        return 0;

    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    int status = weft__thread_start(&thread, reap_in_background, (void *)(intptr_t)id);
    if (status == 0)
        pthread_detach(thread);
    return status;
}
