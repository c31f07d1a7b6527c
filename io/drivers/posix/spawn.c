/* Gathering a child's descriptors. The parent puts a copy of each above all the numbers that the
 * child is to have, so that no redirection overwrites the source of another. */
#include "io/drivers/posix/spawn.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/launch.h"
#include "io/drivers/posix/libc_gaps.h"
#include "io/drivers/posix/pipes.h"
#include "io/drivers/posix/sockets.h"

#include <stdlib.h>

enum {
    STANDARD = 3 /* descriptors */
};

/* Takes a new descriptor or a negative errno. Moves the descriptor above every number that the
 * child is to have, and gives its new number. */
static int move_up(const struct weft__launch *launch, int descriptor)
{
    if (descriptor < 0 || descriptor >= launch->lowest_spare)
        return descriptor;

    int copy = weft__system_status(fcntl(descriptor, F_DUPFD_CLOEXEC, launch->lowest_spare));
    close(descriptor);
    return copy;
}

/* Gives the child's end. Only the parent's is non-blocking. */
static int make_pipe(weft_pipe *own, bool child_reads)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    int status = weft__system_status(fcntl(ends[child_reads], F_SETFL, O_NONBLOCK));
    if (status == 0)
        status = weft__open_descriptor(&own->io, ends[child_reads], WEFT__PIPE_TRAITS);
    else
        close(ends[child_reads]);
    if (status < 0)
        close(ends[!child_reads]);
    return status < 0 ? status : ends[!child_reads];
}

/* Most programs take EAGAIN for a failure, so a child gets a descriptor that blocks if it can. It
 * cannot without /proc, for another user's pipe, or for a named pipe with one end. */
static int copy_for_child(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);

    if (flags < 0)
        return -errno;
    if (flags & O_NONBLOCK) {
        int status = weft__reopen_blocking(descriptor);

        if (status != -ENOTTY && status != -ENOENT && status != -EACCES && status != -ENXIO)
            return status;
        if (status == -ENOTTY && (status = weft__make_socket_blocking(descriptor)) < 0)
            return status;
    }
    return weft__system_status(fcntl(descriptor, F_DUPFD_CLOEXEC, STANDARD));
}

static int open_source(int redirection, int target, weft_pipe *own)
{
    if (redirection == WEFT_REDIRECT_PIPE)
        return make_pipe(own, target == STDIN_FILENO);
    if (redirection == WEFT_REDIRECT_DISCARD)
        return weft__system_status((int)TEMP_FAILURE_RETRY(open("/dev/null", O_RDWR | O_CLOEXEC)));
    return copy_for_child(redirection - 1);
}

struct plan {
    struct weft__launch launch;
    weft_child_descriptor *moves;
};

/* `source` is a descriptor, or the negative errno of opening it. */
static int add_move(struct plan *plan, int source, int target)
{
    if (source < 0)
        return source;
    plan->moves[plan->launch.move_count++] = (weft_child_descriptor){.from = source, .to = target};
    return 0;
}

static int plan_terminal(struct plan *plan, weft_io terminal)
{
    struct weft__handle *handle = weft__handle_retain(terminal);

    if (!handle)
        return -EBADF;

    int copy = handle->methods == &weft__native_io
                   ? move_up(&plan->launch, weft__reopen_blocking(weft__descriptor_in(handle)))
                   : -EXDEV;
    weft__handle_release(handle);
    plan->launch.terminal = copy < 0 ? -1 : copy;
    return copy < 0 ? copy : 0;
}

static int plan_moves(struct plan *plan, weft_process *process)
{
    const struct weft__launch *launch = &plan->launch;
    const weft_process_options *options = launch->options;
    const int redirections[] = {options->input, options->output, options->errors};
    weft_pipe *pipes[] = {&process->input, &process->output, &process->errors};
    int status = options->terminal.io.id ? plan_terminal(plan, options->terminal.io) : 0;

    for (size_t i = 0; i < options->descriptor_count && status == 0; i++)
        status = add_move(plan, move_up(launch, copy_for_child(options->descriptors[i].from)),
                          options->descriptors[i].to);
    for (int i = 0; i < STANDARD && status == 0; i++) {
        if (redirections[i] == WEFT_REDIRECT_OUTPUT)
            status = add_move(plan, STDOUT_FILENO, i);
        else if (redirections[i] != WEFT_REDIRECT_INHERIT)
            status = add_move(plan, move_up(launch, open_source(redirections[i], i, pipes[i])), i);
        else if (launch->terminal >= 0)
            status = add_move(plan, launch->terminal, i);
    }
    return status;
}

static void close_sources(const struct plan *plan)
{
    for (size_t i = 0; i < plan->launch.move_count; i++) {
        if (plan->moves[i].from >= STANDARD && plan->moves[i].from != plan->launch.terminal)
            close(plan->moves[i].from);
    }
    if (plan->launch.terminal >= 0)
        close(plan->launch.terminal);
}

/* Gives a number above all that the child is to have, or -EBADF if a source is not open. That is
 * checked before the spawn opens anything, which could take the same number. */
static int find_lowest_spare(const weft_process_options *options)
{
    const int redirections[] = {options->input, options->output, options->errors};
    int spare = STANDARD;

    for (int i = 0; i < STANDARD; i++) {
        if (redirections[i] > 0 && fcntl(redirections[i] - 1, F_GETFD) < 0)
            return -errno;
    }
    for (size_t i = 0; i < options->descriptor_count; i++) {
        if (fcntl(options->descriptors[i].from, F_GETFD) < 0)
            return -errno;
        if (options->descriptors[i].to >= spare)
            spare = options->descriptors[i].to + 1;
    }
    return spare;
}

ssize_t weft__attempt_spawn(struct weft__operation *operation)
{
    const weft_process_options *options = operation->spawn->options;
    weft_process *process = operation->spawn->process;
    struct plan plan = {.launch = {.arguments = operation->spawn->arguments,
                                   .options = options,
                                   .own_id = operation->spawn->own_id,
                                   .lowest_spare = find_lowest_spare(options),
                                   .terminal = -1}};

    if (plan.launch.lowest_spare < 0)
        return plan.launch.lowest_spare;
    plan.launch.moves = plan.moves =
        calloc(STANDARD + options->descriptor_count, sizeof *plan.moves);
    if (!plan.moves)
        return -ENOMEM;

    pid_t id = plan_moves(&plan, process) ?: weft__launch(&plan.launch);
    close_sources(&plan);
    free(plan.moves);
    if (id < 0) {
        weft_close(process->input);
        weft_close(process->output);
        weft_close(process->errors);
        *process = (weft_process){0};
        return id;
    }
    process->id = id;
    /* If this fails, weft_process_join polls for the child's end instead. */
    weft__open_descriptor(&operation->spawn->exit_handle, (int)syscall(SYS_pidfd_open, id, 0),
                          WEFT__POLLABLE);
    return 0;
}
