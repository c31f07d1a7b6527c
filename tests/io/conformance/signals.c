/* Subscriptions to signals. */
#include "io/conformance/steps.h"

WEFT_ASYNC(ssize_t, take_signal, ((weft_signals, signals)), (int number;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->number, weft_signals_next(self->signals));
    WEFT_RETURN(self->number);
}

CASE(signals, each_subscriber_gets_each_of_its_signals_once,
     (weft_signals both, one, late; pending waiter;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_signals_subscribe(&self->both, SIGHUP, SIGTERM), 0);
    CHECK_EQ(weft_signals_subscribe(&self->one, SIGHUP), 0);
    START_ON(1, take_signal(self->one), &self->waiter);
    WEFT_AWAIT(have_sent(SIGTERM));
    CHECK_AWAIT(weft_ready(self->both, WEFT_READABLE), WEFT_READABLE);
    CHECK_AWAIT(weft_signals_next(self->both), SIGTERM);
    WEFT_AWAIT(have_sent(SIGHUP));
    CHECK_RESULT(&self->waiter, SIGHUP);
    CHECK_EQ(weft_close(self->one), 0);
    CHECK_AWAIT(weft_signals_next(self->both), SIGHUP);
    CHECK_EQ(weft_signals_subscribe(&self->late, SIGTERM), 0);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_signals_next(self->late)), -ETIMEDOUT);
    CHECK_AWAIT(weft_timeout(0, weft_signals_next(self->both)), -ETIMEDOUT);
    WEFT_AWAIT(have_sent(SIGHUP));
    CHECK_AWAIT(weft_signals_next(self->both), SIGHUP);
    WEFT_RETURN();
}

CASE(signals, a_close_ends_a_wait, (weft_signals signals; pending waiter;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_signals_subscribe(&self->signals, SIGHUP), 0);
    START(take_signal(self->signals), &self->waiter);
    CHECK_EQ(weft_close(self->signals), 0);
    CHECK_RESULT(&self->waiter, -ECANCELED);
    CHECK_AWAIT(weft_signals_next(self->signals), -EBADF);
    WEFT_RETURN();
}

CASE(signals, those_that_cannot_be_handled_are_refused, (weft_signals signals;))
{
    static const int bad[] = {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0, 1000};

    WEFT_BEGIN;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_EQ(weft_signals_subscribe(&self->signals, SIGHUP, bad[i]), -EINVAL);
    WEFT_RETURN();
}
