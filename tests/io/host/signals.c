/* What subscriptions do to the process's dispositions, whatever its threads block. */
#include "io/host/host.h"

#include <pthread.h>
#include <sys/wait.h>

WEFT_ASYNC(ssize_t, take_signal, ((weft_signals, signals)), (int number;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->number, weft_signals_next(self->signals));
    WEFT_RETURN(self->number);
}

static atomic_int handled;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void (*handler_of(int number))(int)
{
    struct sigaction action;

    CHECK_EQ(sigaction(number, NULL, &action), 0);
    return action.sa_handler;
}

Test(signals, the_old_disposition_returns_after_the_last_subscriber)
{
    weft_signals first, second;
    int descriptors = count_descriptors();

    (void)signal(SIGUSR1, count_signal);
    (void)signal(SIGUSR2, SIG_IGN);
    CHECK_EQ(weft_signals_subscribe(&first, SIGUSR1, SIGUSR2, SIGHUP), 0);
    CHECK_EQ(weft_signals_subscribe(&second, SIGUSR1), 0);
    CHECK_EQ(weft_close(first), 0);
    CHECK(handler_of(SIGUSR2) == SIG_IGN);
    CHECK_EQ(raise(SIGUSR1), 0);
    CHECK_EQ(handled, 0);
    CHECK_EQ(weft_close(second), 0);
    CHECK_EQ(raise(SIGUSR1), 0);
    CHECK_EQ(handled, 1);
    CHECK_EQ(count_descriptors(), descriptors);
}

Test(signals, a_set_installs_no_handler)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_signals signals;

    CHECK_EQ(weft_signals_open(&signals, SIGUSR1), 0);
    CHECK(handler_of(SIGUSR1) == SIG_DFL);
    stop_runtime(runtime);
}

Test(signals, a_flood_is_counted_and_keeps_no_other_signal_waiting)
{
    enum {
        FLOOD = 300
    };
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_signals signals;

    CHECK_EQ(weft_signals_subscribe(&signals, SIGUSR1, SIGUSR2), 0);
    for (int i = 0; i < FLOOD; i++)
        CHECK_EQ(raise(SIGUSR2), 0);
    CHECK_EQ(raise(SIGUSR1), 0);
    for (int i = 0; i <= FLOOD; i++)
        CHECK_EQ(CALL_ON(runtime, 0, take_signal(signals)), i == 1 ? SIGUSR1 : SIGUSR2);
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(0, take_signal(signals))), -ETIMEDOUT);
    stop_runtime(runtime);
}

Test(signals, subscribers_get_one_that_every_thread_blocks)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);
    weft_signals first, second;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
    CHECK_EQ(weft_signals_subscribe(&first, SIGUSR1), 0);
    CHECK_EQ(weft_signals_subscribe(&second, SIGUSR1), 0);
    for (int round = 0; round < 10; round++) {
        pending waiter = BEGIN_ON(runtime, round % 2, take_signal(first));

        settle_worker(runtime, round % 2);
        CHECK_EQ(kill(getpid(), SIGUSR1), 0);
        CHECK_EQ(finish(waiter), SIGUSR1);
        CHECK_EQ(CALL_ON(runtime, 0, take_signal(second)), SIGUSR1);
    }
    stop_runtime(runtime);
}

WEFT_ASYNC(ssize_t, come_and_go, ((atomic_int *, rounds)), (weft_signals signals;))
{
    WEFT_BEGIN;
    for (;; ++*self->rounds) {
        CHECK_EQ(weft_signals_subscribe(&self->signals, SIGUSR1), 0);
        CHECK_EQ(weft_close(self->signals), 0);
        WEFT_TRY(weft_sleep(WEFT_US(1)));
    }
}

Test(signals, a_subscriber_misses_none_while_others_come_and_go)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    atomic_int rounds = 0;
    weft_signals steady;

    CHECK_EQ(weft_signals_subscribe(&steady, SIGUSR1), 0);

    pending other = BEGIN_ON(runtime, 1, come_and_go(&rounds));
    while (rounds < 200) {
        for (int i = 0; i < 8; i++)
            CHECK_EQ(raise(SIGUSR1), 0);
        for (int i = 0; i < 8; i++)
            CHECK_EQ(CALL_ON(runtime, 0, take_signal(steady)), SIGUSR1);
    }
    weft_cancel(other);
    CHECK_EQ(finish(other), -ECANCELED);
    stop_runtime(runtime);
}

Test(signals, a_forked_child_dies_of_one_and_its_parent_hears_nothing)
{
    weft_signals signals;
    int status;

    CHECK_EQ(weft_signals_subscribe(&signals, SIGUSR1), 0);

    pid_t child = fork_child();
    if (child == 0)
        _exit(raise(SIGUSR1));
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, SIGUSR1);
    CHECK_EQ(events_of(weft_descriptor(signals), POLLIN), 0);
}

static void raise_in_child(void)
{
    (void)raise(SIGUSR1);
}

/* The test's fork handler comes first, so the signal finds the subscription's handler there.
 * ThreadSanitizer calls handlers late, when that one has gone. */
Test(signals, a_child_dies_of_one_that_comes_at_once, .disabled = UNDER_TSAN)
{
    weft_signals signals;
    int status;

    CHECK_EQ(pthread_atfork(NULL, NULL, raise_in_child), 0);
    CHECK_EQ(weft_signals_subscribe(&signals, SIGUSR1), 0);

    pid_t child = fork_child();
    if (child == 0)
        _exit(0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, SIGUSR1);
    CHECK_EQ(events_of(weft_descriptor(signals), POLLIN), 0);
}
