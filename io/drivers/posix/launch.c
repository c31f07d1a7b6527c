/* What a child does before its program runs, and how its parent waits for that. */
#include "io/drivers/posix/launch.h"

#include "io/drivers/posix/libc_gaps.h"
#include "io/drivers/posix/process.h"

#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#define DEFAULT_PATH "/bin:/usr/bin"

/* What a child leaves for its parent. */
struct report {
    int pipe; /* the end that writes */
    volatile bool was_written;
    volatile int error;
};

static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static int join_group(const struct weft__launch *launch)
{
    if (launch->terminal >= 0)
        return setsid() < 0 ? -1 : ioctl(launch->terminal, TIOCSCTTY, 0);
    if (launch->options->new_session)
        return setsid();
    return launch->options->new_group ? setpgid(0, 0) : 0;
}

static int close_between(int first, int last)
{
    struct rlimit limit;

    if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
        return 0;
    /* Linux has that call from 5.9. */
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return -1;
    for (int number = first; number <= last && (rlim_t)number < limit.rlim_cur; number++)
        close(number);
    return 0;
}

/* Gives the child its descriptors, and closes the others. The parent resumes before the kernel acts
 * on close-on-exec, so relying on that would let the child hold a port or a lock after the spawn
 * has returned. */
static int move_descriptors(const struct weft__launch *launch, int reports)
{
    bool closes = !launch->options->keep_descriptors;

    if (closes && close_between(STDERR_FILENO + 1, launch->lowest_spare - 1) < 0)
        return -1;
    for (size_t i = 0; i < launch->move_count; i++) {
        if (dup2(launch->moves[i].from, launch->moves[i].to) < 0)
            return -1;
    }
    return closes ? close_between(launch->lowest_spare, reports - 1)
                        ?: close_between(reports + 1, INT_MAX)
                  : 0;
}

static int set_credentials(const weft_credentials *wanted)
{
    /* A process with no privilege cannot drop its groups, but may ask to stay who it is. */
    if (setgroups(wanted->group_count, wanted->groups) < 0 &&
        (errno != EPERM || wanted->group_count > 0 || wanted->user != geteuid()))
        return -1;
    return setresgid(wanted->group, wanted->group, wanted->group) < 0
               ? -1
               : setresuid(wanted->user, wanted->user, wanted->user);
}

static void write_own_id(char *text)
{
    size_t length = 0;

    for (pid_t rest = getpid(); rest > 0; rest /= 10)
        length++;
    text[length] = '\0';
    for (pid_t rest = getpid(); rest > 0; rest /= 10)
        text[--length] = (char)('0' + rest % 10);
}

static const char *search_path_in(char *const *environment)
{
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, "PATH=", strlen("PATH=")) == 0)
            return *environment + strlen("PATH=");
    }
    return DEFAULT_PATH;
}

/* It returns only after a failure. As a shell does, it passes over directories that lack the
 * program, and over copies that it may not run. */
static void search_and_run(const char *name, const char *rest, char *const *arguments,
                           char *const *environment)
{
    size_t name_size = strlen(name) + 1;
    int error = ENOENT;
    char path[PATH_MAX];

    for (size_t length;; rest += length + 1) {
        length = strcspn(rest, ":");
        if (length + 1 + name_size > sizeof path) {
            error = ENAMETOOLONG;
        } else {
            /* An empty entry means the working directory. */
            memcpy(path, rest, length);
            path[length] = '/';
            memcpy(path + length + (length > 0), name, name_size);
            execve(path, arguments, environment);
            if (errno == EACCES)
                error = errno;
            else if (errno != ENOENT && errno != ENOTDIR && errno != ESTALE && errno != ENODEV &&
                     errno != ETIMEDOUT)
                return;
        }
        if (!rest[length])
            break;
    }
    errno = error;
}

/* It returns only after a failure, with errno set. */
static void run_program(const struct weft__launch *launch, int reports)
{
    const weft_process_options *options = launch->options;
    const char *name = options->program ?: launch->arguments[0];
    char *const *arguments = (char *const *)launch->arguments;
    char *const *environment = options->environment ? (char *const *)options->environment : environ;

    /* The child changes its user before its directory, so that it cannot enter a directory which is
     * closed to that user. */
    if (join_group(launch) < 0 || move_descriptors(launch, reports) < 0 ||
        (options->credentials && set_credentials(options->credentials) < 0) ||
        (options->directory && chdir(options->directory) < 0))
        return;
    if (launch->own_id)
        write_own_id(launch->own_id);
    reset_signals();
    if (!*name || strchr(name, '/'))
        execve(name, arguments, environment);
    else
        search_and_run(name, search_path_in(options->searches_own_path ? environment : environ),
                       arguments, environment);
}

__attribute__((noreturn, noinline)) static void run_child(const struct weft__launch *launch,
                                                          struct report *report)
{
    report->was_written = true;
    run_program(launch, report->pipe);

    int error = report->error = errno;
    _exit(write(report->pipe, &error, sizeof error) < 0 ? 126 : 127);
}

/* A child that changes its user is made with fork, and not vfork. Otherwise that user could stop a
 * process which shares the parent's memory, and the kernel would make the parent undumpable. */
__attribute__((noinline)) static pid_t make_child(const struct weft__launch *launch,
                                                  struct report *report)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t id = launch->options->credentials ? fork() : vfork();

    if (id == 0)
        run_child(launch, report);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return weft__system_status(id);
}

/* Gives 0 once the child has loaded its program, or a negative errno. The parent reads the pipe
 * only if the child did not share its memory, because any process that another thread has forked
 * meanwhile also holds the pipe open, and would delay the read. */
static int await_report(const struct report *report, int pipe)
{
    int error = report->error;

    while (!report->was_written && read(pipe, &error, sizeof error) < 0 && errno == EINTR) {
    }
    return -error;
}

pid_t weft__launch(const struct weft__launch *launch)
{
    sigset_t all, before;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    struct report report = {.pipe = fcntl(ends[1], F_DUPFD_CLOEXEC, launch->lowest_spare)};
    pid_t id = weft__system_status(report.pipe);

    close(ends[1]);
    if (report.pipe >= 0) {
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        id = make_child(launch, &report);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        close(report.pipe);
    }

    int status = id < 0 ? 0 : await_report(&report, ends[0]);
    close(ends[0]);
    if (status < 0)
        weft__reap_child(id, true);
    return status ?: id;
}
