/* Scenarios of child processes and signals. */
#include "faults/scenarios/streams.h"

#include <sys/wait.h>
#include <unistd.h>

static bool is_reaped(pid_t id)
{
    return waitid(P_PID, (id_t)id, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) < 0;
}

/* Messages go to a child, which sends them back. */
WEFT_ASYNC_DEFINE(int, child_process, ((struct script, script)),
                  (weft_process child; weft_stream streams[2]; pid_t id; int status;))
{
    static const char *const arguments[] = {"cat", NULL};

    WEFT_BEGIN;
    WEFT_TRY(weft_process_spawn(&self->child, arguments, .input = WEFT_REDIRECT_PIPE,
                                .output = WEFT_REDIRECT_PIPE, .directory = "/"));
    self->id = self->child.id;
    weft_stream_init(&self->streams[0], self->child.input);
    weft_stream_init(&self->streams[1], self->child.output);
    self->child.input = self->child.output = (weft_pipe){{0}};
    WEFT_DEFER {
        close_streams(self->streams, 2);
        CHECK_AWAIT(weft_process_close(&self->child), 0);
        CHECK(is_reaped(self->id));
    }
    REQUIRE(weft_process_kill(&self->child, 0));
    WEFT_TRY(exchange_messages(&self->streams[0], &self->streams[1], self->script));
    PERSIST(self->status, weft_process_join(&self->child));
    CHECK(self->status <= 0);
    WEFT_RETURN(self->status);
}

/* It ends with its input, so it also goes when the signal is refused. */
WEFT_ASYNC_DEFINE(int, killed_child, ((struct script, script)), (weft_process child; pid_t id;))
{
    static const char *const arguments[] = {"cat", NULL};

    WEFT_BEGIN;
    WEFT_TRY(weft_process_spawn(&self->child, arguments, .input = WEFT_REDIRECT_PIPE,
                                .output = WEFT_REDIRECT_DISCARD, .errors = WEFT_REDIRECT_OUTPUT));
    self->id = self->child.id;
    CHECK_AWAIT(weft_process_close(&self->child), 0);
    CHECK(is_reaped(self->id));
    WEFT_RETURN(0);
}

/* Real-time signals queue, so they can be counted. */
static sigset_t counted;

/* Before there is another thread, so that all inherit the mask. */
__attribute__((constructor)) static void block_counted_signal(void)
{
    sigemptyset(&counted);
    sigaddset(&counted, SIGRTMIN);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &counted, NULL), 0);
}

/* Each sends before it takes, so those that share a process never run short. */
WEFT_ASYNC_DEFINE(int, queued_signals, ((struct script, script)),
                  (weft_signals signals; bool is_owed; int number; unsigned step;))
{
    WEFT_BEGIN;
    REQUIRE(weft_signals_open(&self->signals, SIGRTMIN));
    self->is_owed = false;
    WEFT_DEFER {
        weft_close(self->signals);
        CHECK(!self->is_owed || sigtimedwait(&counted, NULL, &(struct timespec){0}) == SIGRTMIN);
    }
    for (self->step = 0; self->step <= self->script.steps / 4; self->step++) {
        if (!self->script.is_crowded) {
            WEFT_AWAIT(self->number, weft_timeout(WEFT_US(50), weft_signals_next(self->signals)));
            CHECK(self->number < 0);
            REQUIRE(self->number == -ETIMEDOUT ? 0 : self->number);
        }
        CHECK_EQ(UNFAULTED(kill(getpid(), SIGRTMIN)), 0);
        self->is_owed = true;
        PERSIST(self->number, weft_signals_next(self->signals));
        REQUIRE(self->number);
        CHECK_EQ(self->number, SIGRTMIN);
        self->is_owed = false;
    }
    WEFT_RETURN(0);
}
