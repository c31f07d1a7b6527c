/* A device that has nothing to say, or no room, holds no worker, and its waits can be ended. */
#include "io/host/host.h"

#include <linux/if_tun.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <termios.h>

static char room[2048];

static weft_runtime *start_lone_worker(void)
{
    return START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF);
}

/* Unless `speaker` is negative, writing eight bytes to it gives the device those to say. */
static void check_quiet_device(int device, int speaker)
{
    weft_runtime *runtime = start_lone_worker();
    int flags = fcntl(device, F_GETFL);
    weft_pipe pipe;

    CHECK_EQ(weft_pipe_open(&pipe, device), 0);
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(2), weft_pipe_read(pipe, room, sizeof room))),
             -ETIMEDOUT);

    pending reader = BEGIN_ON(runtime, 0, weft_pipe_read(pipe, room, sizeof room));
    CHECK_EQ(CALL_ON(runtime, 0, sleep_repeatedly(10)), 0);
    if (speaker >= 0) {
        CHECK_EQ(write(speaker, "12345678", 8), 8);
        CHECK_EQ(finish(reader), 8);
        reader = BEGIN_ON(runtime, 0, weft_pipe_read(pipe, room, sizeof room));
        settle_worker(runtime, 0);
    }
    CHECK_EQ(weft_close(pipe), 0);
    CHECK_EQ(finish(reader), -ECANCELED);
    CHECK_EQ(fcntl(device, F_GETFL), flags);
    stop_runtime(runtime);
}

struct terminal {
    int master, slave;
};

static struct terminal open_terminal(void)
{
    struct terminal terminal = {.master = posix_openpt(O_RDWR | O_NOCTTY)};
    struct termios modes;

    if (terminal.master < 0)
        cr_skip_test("this machine has no pseudo-terminals");
    CHECK_EQ(unlockpt(terminal.master), 0);
    terminal.slave = open(ptsname(terminal.master), O_RDWR | O_NOCTTY);
    CHECK_EQ(tcgetattr(terminal.slave, &modes), 0);
    cfmakeraw(&modes);
    CHECK_EQ(tcsetattr(terminal.slave, TCSANOW, &modes), 0);
    return terminal;
}

Test(devices, a_read_of_a_quiet_terminal_can_be_ended)
{
    struct terminal terminal = open_terminal();

    check_quiet_device(terminal.slave, terminal.master);
}

/* Opening a master again by its path would make a new terminal. */
Test(devices, a_read_of_a_quiet_terminal_s_master_can_be_ended)
{
    struct terminal terminal = open_terminal();

    check_quiet_device(terminal.master, terminal.slave);
}

Test(devices, a_read_of_a_quiet_event_counter_can_be_ended)
{
    int counter = eventfd(0, 0);

    check_quiet_device(counter, counter);
}

Test(devices, a_read_of_a_quiet_inotify_queue_can_be_ended)
{
    int queue = inotify_init();

    if (queue < 0)
        cr_skip_test("inotify is not to be had");
    check_quiet_device(queue, -1);
}

Test(devices, a_read_of_a_quiet_blocking_socket_can_be_ended)
{
    int ends[2];

    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    check_quiet_device(ends[0], ends[1]);
}

/* The interface is down, and in a network of the test's own, so no packet ever comes. */
Test(devices, a_read_of_a_quiet_tunnel_can_be_ended)
{
    struct ifreq request = {.ifr_name = "silent", .ifr_flags = IFF_TUN | IFF_NO_PI};

    if (unshare(CLONE_NEWNET) < 0)
        cr_skip_test("a private network needs CAP_SYS_ADMIN");

    int tunnel = open("/dev/net/tun", O_RDWR);
    if (tunnel < 0 || ioctl(tunnel, TUNSETIFF, &request) < 0)
        cr_skip_test("this machine has no tunnel device");
    check_quiet_device(tunnel, -1);
}

static void check_full_device(int device)
{
    weft_runtime *runtime = start_lone_worker();
    char *data = new_sample(MIB);
    weft_pipe pipe;

    CHECK_EQ(weft_pipe_open(&pipe, device), 0);
    CHECK_EQ(CALL_ON(runtime, 0, weft_timeout(WEFT_MS(20), weft_pipe_write(pipe, data, MIB))),
             -ETIMEDOUT);

    pending writer = BEGIN_ON(runtime, 0, weft_pipe_write(pipe, data, MIB));
    CHECK_EQ(CALL_ON(runtime, 0, sleep_repeatedly(10)), 0);
    CHECK_EQ(weft_close(pipe), 0);
    CHECK_EQ(finish(writer), -ECANCELED);
    stop_runtime(runtime);
    free(data);
}

Test(devices, a_write_to_a_terminal_that_nobody_reads_can_be_ended)
{
    check_full_device(open_terminal().slave);
}

Test(devices, a_write_to_a_blocking_pipe_that_nobody_reads_can_be_ended)
{
    int ends[2];

    CHECK_EQ(pipe(ends), 0);
    check_full_device(ends[1]);
}
