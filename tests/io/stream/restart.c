/* Socket activation's variables, and a successor's side of a hand-over. */
#include "io/stream/fixtures.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <weft/restart.h>

static weft_named_socket taken[4];
static weft_socket predecessor;
static int predecessor_s_end;

static void put_at(int descriptor, int number)
{
    CHECK(dup2(descriptor, number) == number && close(descriptor) == 0);
}

static int moved_up(int descriptor)
{
    int high = fcntl(descriptor, F_DUPFD, 100);

    CHECK(high >= 0 && close(descriptor) == 0);
    return high;
}

/* Runs `test` in a child, where 3 is a stream socket, 4 a file, 5 one end of a pair and 6 closed.
 */
static void run_activated(void (*test)(void))
{
    int status, ends[2];
    pid_t child = fork();

    if (child == 0) {
        CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        predecessor_s_end = moved_up(ends[0]);
        put_at(moved_up(ends[1]), 5);
        put_at(moved_up(socket(AF_INET, SOCK_STREAM, 0)), 3);
        put_at(moved_up(open("/dev/null", O_RDONLY)), 4);
        close(6);
        test();
        _exit(0);
    }
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
}

static void set(const char *name, const char *value)
{
    CHECK_EQ(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static int take(const char *count, const char *names, const char *link)
{
    char own_id[16];

    (void)snprintf(own_id, sizeof own_id, "%d", (int)getpid());
    set("LISTEN_PID", own_id);
    set("LISTEN_FDS", count);
    set("LISTEN_FDNAMES", names);
    set("WEFT_PREDECESSOR", link);
    return weft_activation_take(taken, 4, &predecessor);
}

static bool has_variables(void)
{
    return getenv("LISTEN_PID") || getenv("LISTEN_FDS") || getenv("LISTEN_FDNAMES") ||
           getenv("WEFT_PREDECESSOR");
}

static void take_three(void)
{
    CHECK_EQ(take("3", "web::admin", NULL), 3);
    CHECK(weft_descriptor(taken[0].socket) == 3 && strcmp(taken[0].name, "web") == 0);
    CHECK(!taken[1].socket.io.id && strcmp(taken[1].name, "unknown") == 0);
    CHECK(weft_descriptor(taken[2].socket) == 5 && strcmp(taken[2].name, "admin") == 0);
    for (int descriptor = 3; descriptor <= 5; descriptor++)
        CHECK_EQ(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    CHECK(!has_variables() && !predecessor.io.id);
    CHECK_EQ(weft_activation_take(taken, 4, NULL), 0);
}

Test(activation, takes_named_sockets_once_and_hides_them_from_children)
{
    run_activated(take_three);
}

static void take_bad_ones(void)
{
    static const char *const counts[] = {"", "-1", "+1", "1 ", "x", "99999999999"};
    char long_name[257] = {0};

    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        CHECK_EQ(take(counts[i], NULL, NULL), -EINVAL);
    CHECK_EQ(take("2", "one", NULL), -EINVAL);
    CHECK_EQ(take("1", "one:two", NULL), -EINVAL);
    CHECK_EQ(take("1", memset(long_name, 'n', 256), NULL), -EINVAL);
    CHECK_EQ(take("1", NULL, "5"), -EINVAL);
    CHECK_EQ(take("5", NULL, NULL), -ENOBUFS);
    CHECK_EQ(take("4", NULL, NULL), -EBADF);
    CHECK(has_variables());
    /* The file is no predecessor, and the socket before it is then closed again. */
    CHECK_EQ(take("1", NULL, "4"), -ENOTSOCK);
    CHECK(!taken[0].socket.io.id && fcntl(3, F_GETFD) < 0);
}

Test(activation, bad_variables_give_errors)
{
    run_activated(take_bad_ones);
}

static void take_another_s(void)
{
    set("LISTEN_PID", "1");
    set("LISTEN_FDS", "1");
    CHECK_EQ(weft_activation_take(taken, 4, &predecessor), 0);
    CHECK(!has_variables() && fcntl(3, F_GETFD) == 0);
}

Test(activation, leaves_the_descriptors_of_another_process_alone)
{
    run_activated(take_another_s);
}

static int report_readiness(void)
{
    int result = 1;

    CHECK_EQ(weft_block_on(NULL, weft_successor_ready(predecessor), &result), 0);
    CHECK_EQ(weft_close(predecessor), -EBADF);
    return result;
}

static void succeed(void)
{
    char bytes[2];

    CHECK_EQ(report_readiness(), 0);
    CHECK_EQ(take("2", NULL, "5"), 2);
    CHECK_EQ(report_readiness(), 0);
    CHECK_EQ(read(predecessor_s_end, bytes, 2), 1);
    CHECK_EQ(read(predecessor_s_end, bytes, 2), 0);
}

static void come_too_late(void)
{
    CHECK_EQ(take("2", NULL, "5"), 2);
    CHECK_EQ(shutdown(predecessor_s_end, SHUT_RD), 0);
    CHECK_EQ(report_readiness(), -EPIPE);
}

/* ThreadSanitizer allows a forked child no threads. */
Test(successor, learns_whether_its_predecessor_has_heard_it, .disabled = UNDER_TSAN)
{
    run_activated(succeed);
    run_activated(come_too_late);
}
