/* Calls on child processes and signals.
 *
 * A child cannot count its calls for its parent. So the fork counts one for each call that a child
 * may make, and the child then meets the faults that were drawn for it, and no others. */
#include "faults/scenarios/scenario.h"
#include "faults/wrap.h"

#include <sys/wait.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define IN_CHILD(name, parameters, arguments, ...)                   \
    SITE(name, __VA_ARGS__);                                         \
    static int name##_fault;                                         \
    WRAPPER(int, name, parameters)                                   \
    {                                                                \
        return sets_errno(name##_fault) ? -1 : REAL(name) arguments; \
    }                                                                \
    struct site
/* NOLINTEND(bugprone-macro-parentheses) */

IN_CHILD(execve, (const char *path, char *const *words, char *const *environment),
         (path, words, environment),
         .reported = {BAD_PATH, E2BIG, EAGAIN, EINVAL, EIO, EISDIR, ELIBBAD, EMFILE, ENFILE,
                      ENOEXEC, EPERM, ETXTBSY},
         .reported_as = {ENOENT});
IN_CHILD(chdir, (const char *path), (path), .reported = {BAD_PATH, EIO});
IN_CHILD(dup2, (int from, int to), (from, to), .reported = {EBUSY, EMFILE},
         .left_out = "EINTR: the child blocks every signal. EINVAL: only for dup3");
IN_CHILD(setsid, (void), (), .reported = {EPERM});
IN_CHILD(setpgid, (pid_t id, pid_t group), (id, group), .reported = {EACCES, EINVAL, EPERM, ESRCH});
IN_CHILD(setgroups, (size_t count, const gid_t *groups), (count, groups),
         .reported = {EINVAL, ENOMEM, EPERM});
IN_CHILD(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved),
         .reported = {EAGAIN, EINVAL, EPERM});
IN_CHILD(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved),
         .reported = {EAGAIN, EINVAL, EPERM});

SITE(close_range, .hidden = {ENOSYS}, .left_out = "EINVAL EMFILE ENOMEM: only for flags");
int close_range_fault;

SITE(fork, .reported = {EAGAIN, ENOMEM, ENOSYS},
     .left_out = "ERESTARTNOINTR: only a tracer sees it");

static const struct {
    struct site *site;
    int *fault;
} calls_in_child[] = {
#define CALL(name)                  \
    {                               \
        &name##_site, &name##_fault \
    }
    CALL(execve),    CALL(chdir),     CALL(dup2),      CALL(setsid),      CALL(setpgid),
    CALL(setgroups), CALL(setresgid), CALL(setresuid), CALL(close_range),
};

enum {
    CALLS_IN_CHILD = sizeof calls_in_child / sizeof *calls_in_child
};

WRAPPER(pid_t, fork, (void))
{
    int faults[CALLS_IN_CHILD];

    if (FAILS(&fork_site))
        return -1;
    for (size_t i = 0; i < CALLS_IN_CHILD; i++)
        faults[i] = STRIKE(calls_in_child[i].site);

    pid_t id = REAL(fork)();
    /* The supervisor forks too, but never from a runtime's thread. */
    if (id == 0 && weft_runtime_current()) {
        faults_held_off++;
        for (size_t i = 0; i < CALLS_IN_CHILD; i++)
            *calls_in_child[i].fault = faults[i];
    }
    return id;
}

/* The child of a real vfork may not return from the function that called it. */
WRAPPER(pid_t, vfork, (void))
{
    return __wrap_fork();
}

FAILING(int, kill, (pid_t id, int signal), (id, signal), .reported = {EINVAL, EPERM, ESRCH});
FAILING(int, signalfd, (int old, const sigset_t *set, int flags), (old, set, flags),
        .reported = {NO_DESCRIPTOR, EINVAL, ENODEV});

SITE(waitid, .hidden = {EINTR}, .reported = {ECHILD},
     .left_out = "EAGAIN: only for a pidfd. EINVAL ESRCH: the options are constant, and the id is "
                 "positive");

/* Only a call that may block is interrupted. ECHILD means that someone else has reaped the child,
 * so this does. A thread that asks whether it has any child gets the truth. */
WRAPPER(int, waitid, (idtype_t kind, id_t id, siginfo_t *end, int options))
{
    int fault = kind == P_PID ? STRIKE(&waitid_site) : 0;

    if (fault == ECHILD) {
        REAL(kill)((pid_t)id, SIGKILL);
        CHECK_EQ(waitpid((pid_t)id, NULL, 0), id);
    } else if (options & WNOHANG) {
        fault = 0;
    }
    return sets_errno(fault) ? -1 : REAL(waitid)(kind, id, end, options);
}
