/* Starting a child process, with its redirections. */
#include "base/sized.h"
#include "io/process/child.h"
#include "io/stream/pipe.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>
#include <weft/blocking.h>

enum {
    STANDARD = 3 /* descriptors */
};

/* Gives the child's end. Only the parent's is non-blocking. */
static int make_pipe(weft_pipe *own, bool child_reads)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    int status = weft__handle_open(&own->io, ends[child_reads], WEFT__PIPE_TRAITS);
    if (status == 0)
        status = weft__system_status(fcntl(ends[child_reads], F_SETFL, O_NONBLOCK));
    if (status < 0)
        close(ends[!child_reads]);
    return status < 0 ? status : ends[!child_reads];
}

/* Gives a new descriptor above the standard ones, so that no redirection overwrites another's. */
static int open_source(int redirection, int target, weft_pipe *own)
{
    int source = redirection - 1;

    if (redirection == WEFT_REDIRECT_PIPE)
        source = make_pipe(own, target == STDIN_FILENO);
    else if (redirection == WEFT_REDIRECT_DISCARD)
        source =
            weft__system_status((int)TEMP_FAILURE_RETRY(open("/dev/null", O_RDWR | O_CLOEXEC)));
    if (source < 0)
        return source;

    int copy = weft__system_status(fcntl(source, F_DUPFD_CLOEXEC, STANDARD));
    if (redirection < 0)
        close(source);
    return copy;
}

static int plan_files(posix_spawn_file_actions_t *actions, weft_process *process,
                      const weft_process_options *options, int sources[STANDARD])
{
    const int redirections[] = {options->input, options->output, options->errors};
    weft_pipe *pipes[] = {&process->input, &process->output, &process->errors};
    int status = 0;

    for (int i = 0; i < STANDARD && status == 0; i++) {
        if (redirections[i] == WEFT_REDIRECT_OUTPUT && i == STDERR_FILENO)
            status = -posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, i);
        else if (redirections[i] < WEFT_REDIRECT_DISCARD)
            status = -EINVAL;
        else if (redirections[i] != WEFT_REDIRECT_INHERIT &&
                 (status = sources[i] = open_source(redirections[i], i, pipes[i])) >= 0)
            status = -posix_spawn_file_actions_adddup2(actions, sources[i], i);
    }
    if (status == 0 && options->directory)
        status = -posix_spawn_file_actions_addchdir_np(actions, options->directory);
#ifdef __GLIBC__
#if __GLIBC_PREREQ(2, 34)
    if (status == 0 && !options->keep_descriptors)
        status = -posix_spawn_file_actions_addclosefrom_np(actions, STANDARD);
#endif
#endif
    return status;
}

static int launch(pid_t *id, const char *const *arguments,
                  const posix_spawn_file_actions_t *actions, const weft_process_options *options)
{
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (options->new_session ? POSIX_SPAWN_SETSID : 0));

    int error = posix_spawnp(id, arguments[0], actions, &attributes, (char *const *)arguments,
                             options->environment ? (char *const *)options->environment : environ);
    posix_spawnattr_destroy(&attributes);
    return -error;
}

/* A spawn holds its thread until the program is loaded, and passes on that thread's CPU mask. */
WEFT_BLOCKING(int, start,
              ((weft_process *, process), (const char *const *, arguments),
               (const weft_process_options *, options)))
{
    int sources[STANDARD] = {-1, -1, -1};
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);

    int status = plan_files(&actions, process, options, sources);
    if (status == 0)
        status = launch(&process->id, arguments, &actions, options);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < STANDARD; i++) {
        if (sources[i] >= 0)
            close(sources[i]);
    }
    if (status < 0)
        weft__process_forget(process);
    else
        weft__process_watch(process, options->new_session);
    return status;
}

WEFT_ASYNC_DEFINE(int, weft__process_spawn,
                  ((weft_process *, process), (const char *const *, arguments),
                   (weft_process_options, options)),
                  (int status;))
{
    WEFT_BEGIN;
    *self->process = (weft_process){0};
    if (!self->arguments || !self->arguments[0] || WEFT__HAS_UNKNOWN_FIELDS(&self->options))
        WEFT_RETURN(-EINVAL);
    WEFT_TRY(weft_offload(start(self->process, self->arguments, &self->options), &self->status));
    WEFT_RETURN(self->status);
}
