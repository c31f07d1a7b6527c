/* Signals, read from a signalfd. */
#include "io/operation.h"

#include <stdarg.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <weft/signals.h>

int weft__signals_open(weft_signals *signals, ...)
{
    bool is_valid = true;
    unsigned count = 0; /* glibc's sigisemptyset can overlook real-time signals */
    sigset_t set;
    va_list numbers;

    sigemptyset(&set);
    va_start(numbers, signals);
    for (int number; (number = va_arg(numbers, int)) != -1; count++)
        is_valid &= number != SIGKILL && number != SIGSTOP && sigaddset(&set, number) == 0;
    va_end(numbers);

    int descriptor = is_valid && count > 0
                         ? weft__system_status(signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC))
                         : -EINVAL;
    int status = weft__handle_open(&signals->io, descriptor, WEFT__POLLABLE);
    if (status == 0)
        pthread_sigmask(SIG_BLOCK, &set, NULL);
    return status;
}

static ssize_t take_signal(struct weft__operation *operation)
{
    struct signalfd_siginfo signal;

    return read(operation->descriptor, &signal, sizeof signal) < 0 ? -errno
                                                                   : (ssize_t)signal.ssi_signo;
}

static const struct weft__operation_kind taking = {.attempt = take_signal, .events = POLLIN};

WEFT_ASYNC_DEFINE(int, weft_signals_next, ((weft_signals, signals)),
                  (struct weft__operation operation; ssize_t result;))
{
    WEFT_BEGIN;
    self->operation = (struct weft__operation){.kind = &taking};
    WEFT_AWAIT(self->result, weft__perform(self->signals.io, &self->operation));
    WEFT_RETURN((int)self->result);
}
