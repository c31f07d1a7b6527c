/* The system calls on a set of signals. */
#include "io/drivers/posix/signals.h"

#include "base/inheritance.h"
#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/subscriptions.h"

#include <sys/signalfd.h>
#include <unistd.h>

/* A handler that returns from one of these runs the faulting instruction again, for ever. */
static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static int subscribe(weft_io *io, const sigset_t *set)
{
    int descriptor = weft__subscribe(set);

    if (descriptor < 0)
        return descriptor;

    int status = weft__adopt_descriptor(io, descriptor,
                                        WEFT__POLLABLE | WEFT__NOT_SOCKET | WEFT__SUBSCRIPTION);
    if (status < 0) {
        weft__unsubscribe(descriptor);
        close(descriptor);
    }
    return status;
}

int weft__open_signals(weft_io *io, const struct weft__opening *opening)
{
    bool subscribes = opening->kind == WEFT__OPEN_SUBSCRIPTION;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < opening->count; i++) {
        int number = opening->signals[i];

        if (number == SIGKILL || number == SIGSTOP || (subscribes && is_fault(number)) ||
            sigaddset(&set, number) < 0)
            return -EINVAL;
    }
    if (subscribes)
        return subscribe(io, &set);

    int status =
        weft__open_descriptor(io, signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC), WEFT__POLLABLE);
    if (status == 0) {
        pthread_sigmask(SIG_BLOCK, &set, NULL);
        weft__keep_signals_blocked(opening->signals, opening->count);
    }
    return status;
}

ssize_t weft__attempt_signal(struct weft__operation *operation)
{
    struct signalfd_siginfo signal;

    if (weft__request_of(operation)->traits & WEFT__SUBSCRIPTION)
        return weft__take_subscribed_signal(weft__descriptor_of(operation));
    if (read(weft__descriptor_of(operation), &signal, sizeof signal) < 0)
        return -errno;
    return (ssize_t)signal.ssi_signo;
}
