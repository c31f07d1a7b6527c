/* Suppresses SIGPIPE around the system calls that have no MSG_NOSIGNAL. A thread blocks the signal,
 * makes the call, discards the signal if the call raised it, and restores its mask. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

static inline sigset_t weft__only_sigpipe(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

/* Says whether the signal was blocked already, as it is on the runtime's own threads. */
static inline bool weft__sigpipe_block(void)
{
    sigset_t set = weft__only_sigpipe(), before;

    pthread_sigmask(SIG_BLOCK, &set, &before);
    return sigismember(&before, SIGPIPE);
}

/* Takes a system call's result, with errno untouched, and gives it as a count or a negative errno.
 * A call that moved some bytes first may have raised the signal without saying so. */
static inline ssize_t weft__sigpipe_restore(bool was_blocked, ssize_t moved, size_t asked)
{
    ssize_t result = moved < 0 ? -errno : moved;
    sigset_t set = weft__only_sigpipe();

    if (result == -EPIPE || (!was_blocked && result > 0 && (size_t)result < asked))
        sigtimedwait(&set, NULL, &(struct timespec){0});
    if (!was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    return result;
}
