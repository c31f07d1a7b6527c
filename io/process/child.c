/* A running child: waiting for it, signalling it and closing it. It is reaped and signalled only
 * under its lock, so its id is never stale. */
#include "io/process/child.h"

#include "io/operation.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/cancel.h>
#include <weft/time.h>

#define LONGEST_PAUSE WEFT_MS(32)

struct __attribute__((may_alias)) child {
    weft_io ending; /* constant: a pidfd, or empty where the kernel gives none */
    struct weft__lock lock;
    int status; /* -EAGAIN until it is reaped */
    bool leads_group;
};

_Static_assert(sizeof(struct child) <= sizeof((weft_process){0}.weft__opaque),
               "programs reserve a fixed size");

static struct child *child_of(weft_process *process)
{
    return (struct child *)process->weft__opaque;
}

void weft__process_watch(weft_process *process, bool leads_group)
{
    struct child *child = child_of(process);

    *child = (struct child){.status = -EAGAIN, .leads_group = leads_group};
    weft__handle_open(&child->ending, (int)syscall(SYS_pidfd_open, process->id, 0), WEFT__POLLABLE);
}

static void close_pipes(const weft_process *process)
{
    weft_close(process->input);
    weft_close(process->output);
    weft_close(process->errors);
}

void weft__process_forget(weft_process *process)
{
    close_pipes(process);
    weft_io_close(child_of(process)->ending);
    *process = (weft_process){0};
}

static int try_to_reap(weft_process *process)
{
    struct child *child = child_of(process);
    int status;

    weft__lock(&child->lock);
    if (child->status == -EAGAIN) {
        pid_t ended = waitpid(process->id, &status, WNOHANG);

        if (ended != 0)
            child->status = ended < 0 ? -errno : status;
    }
    status = child->status;
    weft__unlock(&child->lock);
    return status;
}

/* Without a pidfd, it looks again after ever longer pauses. */
WEFT_ASYNC_DEFINE(int, weft_process_join, ((weft_process *, process)),
                  (weft_time pause; int status;))
{
    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    if (self->process->id <= 0)
        WEFT_RETURN(-ECHILD);
    self->pause = WEFT_US(250);
    while ((self->status = try_to_reap(self->process)) == -EAGAIN) {
        WEFT_AWAIT(self->status, weft_io_ready(child_of(self->process)->ending, WEFT_READABLE));
        if (self->status < 0) {
            WEFT_TRY(weft_sleep(self->pause));
            self->pause *= self->pause < LONGEST_PAUSE ? 2 : 1;
        }
    }
    WEFT_RETURN(self->status);
}

int weft_process_kill(weft_process *process, int signal)
{
    struct child *child = child_of(process);
    int status = -ESRCH;

    weft__lock(&child->lock);
    if (process->id > 0 && child->status == -EAGAIN)
        status = weft__system_status(kill(child->leads_group ? -process->id : process->id, signal));
    weft__unlock(&child->lock);
    return status;
}

static void begin_closing(weft_process *process)
{
    weft_process_kill(process, SIGKILL);
    close_pipes(process);
}

/* It holds the thread only if there was no memory to wait with, and the child has been killed. */
static void finish_closing(weft_process *process)
{
    if (process->id > 0 && child_of(process)->status == -EAGAIN)
        (void)TEMP_FAILURE_RETRY(waitpid(process->id, NULL, 0));
    weft__process_forget(process);
}

WEFT_ASYNC(int, close_child, ((weft_process *, process)), (int status;))
{
    WEFT_BEGIN;
    begin_closing(self->process);
    WEFT_DEFER {
        finish_closing(self->process);
    }
    WEFT_AWAIT(weft_shield(weft_process_join(self->process), &self->status));
    WEFT_RETURN(0);
}

static weft__step close_with_or_without(weft__frame *frame, void *awaited_or_call)
{
    if (frame)
        return close_child__function.step(frame, awaited_or_call);

    const weft_process_close__call *call = awaited_or_call;
    begin_closing(call->weft__arguments.process);
    finish_closing(call->weft__arguments.process);
    return (weft__step){NULL};
}

const weft__function weft_process_close__function = WEFT__DESCRIBE(
    struct close_child__frame, struct weft_process_close__arguments, close_with_or_without,
    "weft_process_close", WEFT__BUILT_IN | WEFT__WORKS_WITHOUT_FRAME);
