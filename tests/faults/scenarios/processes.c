/* Scenarios of child processes and signals. */
#include "faults/scenarios/streams.h"

#include <sys/wait.h>
#include <unistd.h>
#include <weft/terminal.h>

static bool is_reaped(pid_t id)
{
    return UNFAULTED(waitid(P_PID, (id_t)id, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT)) < 0;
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

/* The child echoes one byte, and ends when the terminal hangs up. */
WEFT_ASYNC_DEFINE(int, child_on_terminal, ((struct script, script)),
                  (weft_process child; weft_pipe master, slave; weft_terminal_settings saved;
                   weft_window size; weft_credentials own; char byte; ssize_t result;))
{
    static const char *const arguments[] = {"/bin/cat", NULL};

    WEFT_BEGIN;
    REQUIRE(weft_terminal_create(&self->master, &self->slave));
    self->child = (weft_process){0};
    WEFT_DEFER {
        weft_close(self->slave);
        weft_close(self->master);
        CHECK_AWAIT(weft_process_close(&self->child), 0);
    }
    REQUIRE(weft_terminal_resize(self->master, (weft_window){10, 20}));
    REQUIRE(weft_terminal_size(self->slave, &self->size));
    CHECK(self->size.rows == 10 && self->size.columns == 20);
    REQUIRE(weft_terminal_set_mode(self->slave, WEFT_TERMINAL_BINARY, &self->saved));
    self->own = (weft_credentials){.user = geteuid(), .group = getegid()};
    WEFT_TRY(weft_process_spawn(&self->child, arguments, .terminal = self->slave,
                                .credentials = &self->own));
    WEFT_TRY(weft_pipe_write(self->master, "x", 1));
    PERSIST(self->result, weft_pipe_read(self->master, &self->byte, 1));
    REQUIRE((int)self->result);
    CHECK(self->result == 1 && self->byte == 'x');
    WEFT_RETURN(weft_terminal_restore(self->slave, &self->saved));
}

/* The child ends with its socket, after it has been detached. */
WEFT_ASYNC_DEFINE(int, child_with_socket, ((struct script, script)),
                  (weft_process child; weft_socket ends[2]; weft_child_descriptor further;
                   pid_t id;))
{
    static const char *const arguments[] = {"/bin/cat", NULL};

    WEFT_BEGIN;
    REQUIRE(weft_socket_pair(&self->ends[0], &self->ends[1]));
    self->child = (weft_process){0};
    self->id = 0;
    WEFT_DEFER {
        weft_close(self->ends[0]);
        weft_close(self->ends[1]);
        CHECK_AWAIT(weft_process_close(&self->child), 0);
        SPIN_UNTIL(!self->id || is_reaped(self->id));
    }
    self->further = (weft_child_descriptor){.from = weft_descriptor(self->ends[1]), .to = 9};
    WEFT_TRY(weft_process_spawn(
        &self->child, arguments, .input = WEFT_REDIRECT_TO(self->further.from),
        .descriptors = &self->further, .descriptor_count = 1, .new_group = true));
    self->id = self->child.id;
    WEFT_RETURN(weft_process_detach(&self->child));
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

/* By default this signal does nothing, so one that outlives its subscribers does no harm. Scenarios
 * that share a process also get each other's. */
WEFT_ASYNC_DEFINE(int, subscribed_signals, ((struct script, script)),
                  (weft_signals signals[2]; int number; unsigned step;))
{
    WEFT_BEGIN;
    self->signals[0] = self->signals[1] = (weft_signals){{0}};
    WEFT_DEFER {
        weft_close(self->signals[0]);
        weft_close(self->signals[1]);
    }
    for (int i = 0; i < 2; i++)
        REQUIRE(weft_signals_subscribe(&self->signals[i], SIGURG));
    CHECK_EQ(UNFAULTED(kill(getpid(), SIGURG)), 0);
    for (self->step = 0; self->step < 2; self->step++) {
        PERSIST(self->number, weft_signals_next(self->signals[self->step]));
        REQUIRE(self->number);
        CHECK_EQ(self->number, SIGURG);
    }
    WEFT_RETURN(0);
}
