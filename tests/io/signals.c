/* Awaiting signals. */
#include "io/network.h"

Test(signals, arrive_whether_they_come_before_the_wait_or_during_it)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    WEFT_HANDLE(int) waiter;
    weft_signals signals;

    cr_assert_eq(weft_signals_open(&signals, SIGUSR1, SIGUSR2), 0);
    for (int round = 0; round < 20; round++) {
        cr_assert_eq(kill(getpid(), SIGUSR1), 0);
        cr_assert_eq(weft_runtime_spawn(runtime, weft_signals_next(signals), &waiter), 0);
        CHECK_JOIN(&waiter, SIGUSR1);
        cr_assert_eq(weft_runtime_spawn(runtime, weft_signals_next(signals), &waiter), 0);
        SPIN_UNTIL(operations_on(signals.io) == 1);
        cr_assert_eq(kill(getpid(), SIGUSR2), 0);
        CHECK_JOIN(&waiter, SIGUSR2);
    }
    stop_runtime(runtime);
}

Test(signals, those_that_cannot_be_caught_are_refused_and_nothing_is_blocked)
{
    const int bad[] = {SIGKILL, SIGSTOP, 0, 1000};
    weft_signals signals;
    sigset_t blocked;

    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_assert_eq(weft_signals_open(&signals, SIGUSR1, bad[i]), -EINVAL);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    cr_assert(!sigismember(&blocked, SIGUSR1));
}
