/* The system calls on terminals. */
#include "io/drivers/posix/terminals.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/libc_gaps.h"
#include "io/drivers/posix/pipes.h"

#include <sys/ioctl.h>
#include <termios.h>

struct __attribute__((may_alias)) saved_settings {
    uint32_t is_filled;
    struct termios settings;
};

_Static_assert(sizeof(struct saved_settings) <= sizeof(weft_terminal_settings),
               "programs reserve a fixed size");

static int resize(int terminal, weft_window size)
{
    return weft__system_status(ioctl(
        terminal, TIOCSWINSZ, &(struct winsize){.ws_row = size.rows, .ws_col = size.columns}));
}

/* Asking the master for its peer needs no path, which another mount namespace could misdirect. */
int weft__open_terminal(weft_io *master, weft_io *slave)
{
    const int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
    int ends[2] = {(int)TEMP_FAILURE_RETRY(open("/dev/ptmx", flags))};

    if (ends[0] < 0)
        return -errno;

    int status = weft__system_status(ioctl(ends[0], TIOCSPTLCK, &(int){0}))
                     ?: resize(ends[0], (weft_window){.rows = 24, .columns = 80});
    if (status == 0 &&
        (status = ends[1] = weft__system_status(ioctl(ends[0], TIOCGPTPEER, flags))) >= 0)
        return weft__open_descriptor_pair(master, slave, ends, WEFT__PIPE_TRAITS);
    close(ends[0]);
    return status;
}

static int read_size(int terminal, weft_window *size)
{
    struct winsize window;

    if (ioctl(terminal, TIOCGWINSZ, &window) < 0)
        return -errno;
    *size = (weft_window){.rows = window.ws_row, .columns = window.ws_col};
    return 0;
}

/* Draining the output first could wait for ever, and flushing the input would lose keys. */
static int apply(int terminal, const struct termios *settings)
{
    return weft__system_status((int)TEMP_FAILURE_RETRY(tcsetattr(terminal, TCSANOW, settings)));
}

static int set_mode(int terminal, enum weft_terminal_mode mode, struct saved_settings *saved)
{
    struct termios before = {0}, wanted;

    if (tcgetattr(terminal, &before) < 0)
        return -errno;
    *saved = (struct saved_settings){.is_filled = true, .settings = before};
    wanted = before;
    cfmakeraw(&wanted);
    if (mode == WEFT_TERMINAL_RAW)
        wanted.c_oflag = before.c_oflag;
    return apply(terminal, &wanted);
}

static int restore(int terminal, const struct saved_settings *saved)
{
    /* Zeroed settings have a speed of 0, which hangs a real line up. */
    return saved->is_filled ? apply(terminal, &saved->settings) : -EINVAL;
}

int weft__control_terminal(int terminal, const struct weft__control *control)
{
    switch (control->kind) {
    case WEFT__GET_WINDOW:
        return read_size(terminal, control->window);
    case WEFT__SET_WINDOW:
        return resize(terminal, *control->window);
    case WEFT__SET_TERMINAL_MODE:
        return set_mode(terminal, control->terminal.mode,
                        (struct saved_settings *)control->terminal.saved);
    default:
        return restore(terminal, (const struct saved_settings *)control->saved);
    }
}
