/* Calls on child processes and signals. */
#include "faults/wrap.h"

#include <spawn.h>
#include <sys/wait.h>

typedef posix_spawn_file_actions_t actions;

FAILING_WITH(errno, int, posix_spawnp,
             (pid_t * id, const char *program, const actions *list,
              const posix_spawnattr_t *attributes, char *const *words, char *const *environment),
             (id, program, list, attributes, words, environment), .manual = "fork execve",
             .reported = {BAD_PATH, E2BIG, EAGAIN, EINVAL, EIO, EISDIR, ELIBBAD, EMFILE, ENFILE,
                          ENOEXEC, ENOSYS, EPERM, ETXTBSY},
             .left_out = "ERESTARTNOINTR: only a tracer sees it");

#define ACTION(name, parameters, arguments) \
    FAILING_WITH(errno, int, name, parameters, arguments, .reported = {ENOMEM})

ACTION(posix_spawn_file_actions_adddup2, (actions * list, int from, int to), (list, from, to));
ACTION(posix_spawn_file_actions_addchdir_np, (actions * list, const char *path), (list, path));
#if __GLIBC_PREREQ(2, 34)
ACTION(posix_spawn_file_actions_addclosefrom_np, (actions * list, int from), (list, from));
#endif

FAILING(int, kill, (pid_t id, int signal), (id, signal), .reported = {EINVAL, EPERM, ESRCH});
FAILING(int, signalfd, (int old, const sigset_t *set, int flags), (old, set, flags),
        .reported = {NO_DESCRIPTOR, EINVAL, ENODEV});

SITE(waitpid, .hidden = {EINTR}, .reported = {ECHILD},
     .left_out = "EAGAIN: only for a pidfd. EINVAL ESRCH: the options are constant, and the id is "
                 "positive");

/* Only a call that may block is interrupted. ECHILD means that someone else has reaped the child,
 * so this does. */
WRAPPER(pid_t, waitpid, (pid_t id, int *status, int options))
{
    int fault = STRIKE(&waitpid_site);

    if (fault == ECHILD) {
        REAL(kill)(id, SIGKILL);
        CHECK_EQ(REAL(waitpid)(id, NULL, 0), id);
    } else if (options & WNOHANG) {
        fault = 0;
    }
    return sets_errno(fault) ? -1 : REAL(waitpid)(id, status, options);
}
