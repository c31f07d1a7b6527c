/* A scenario of descriptors that are shared. A terminal's slave is opened anew, and its master is
 * used from the blocking pool. */
#include "faults/scenarios/pattern.h"
#include "faults/scenarios/scenario.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    MASTER,
    SLAVE,
    LENGTH = 40
};

static bool open_terminal(int ends[2])
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios settings;

    if ((ends[MASTER] = posix_openpt(flags)) < 0 || unlockpt(ends[MASTER]) < 0 ||
        (ends[SLAVE] = ioctl(ends[MASTER], TIOCGPTPEER, flags)) < 0 ||
        tcgetattr(ends[SLAVE], &settings) < 0)
        return false;
    cfmakeraw(&settings);
    return tcsetattr(ends[SLAVE], TCSANOW, &settings) == 0;
}

WEFT_ASYNC(int, pass_pattern, ((weft_pipe, from), (weft_pipe, to), (struct script, script)),
           (char data[LENGTH]; size_t received; ssize_t result;))
{
    WEFT_BEGIN;
    write_pattern(self->data, LENGTH, 0);
    WEFT_TRY(weft_pipe_write(self->from, self->data, LENGTH));
    for (self->received = 0; self->received < LENGTH;) {
        PERSIST(self->result, weft_pipe_read(self->to, self->data, LENGTH));
        REQUIRE((int)self->result);
        CHECK(self->result > 0);
        check_pattern(self->data, (size_t)self->result, &self->received);
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, terminal, ((struct script, script)), (int shared[2]; weft_pipe ends[2];))
{
    WEFT_BEGIN;
    CHECK(UNFAULTED(open_terminal(self->shared)));
    self->ends[MASTER] = self->ends[SLAVE] = (weft_pipe){{0}};
    WEFT_DEFER {
        for (int end = MASTER; end <= SLAVE; end++) {
            weft_close(self->ends[end]);
            (void)UNFAULTED(close(self->shared[end]));
        }
    }
    REQUIRE(weft_pipe_open(&self->ends[MASTER], self->shared[MASTER]));
    REQUIRE(weft_pipe_open(&self->ends[SLAVE], self->shared[SLAVE]));
    WEFT_TRY(pass_pattern(self->ends[MASTER], self->ends[SLAVE], offshoot(&self->script)));
    WEFT_TRY(pass_pattern(self->ends[SLAVE], self->ends[MASTER], offshoot(&self->script)));
    WEFT_RETURN(0);
}
