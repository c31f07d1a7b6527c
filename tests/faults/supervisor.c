/* The watching process, and what trials share for finding hangs and leaks. */
#include "faults/supervisor.h"

#include "support/harness.h"

#include <dirent.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child writes it. The parent reads the text only once the child has gone. */
static struct noticeboard {
    _Atomic weft_time began;
    char trial[384];
} * noticeboard;

void announce(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(noticeboard->trial, sizeof noticeboard->trial, format, arguments);
    va_end(arguments);
    noticeboard->began = real_time();
}

static enum verdict watch(pid_t child, weft_time patience)
{
    int status;

    while (waitpid(child, &status, WNOHANG) != child) {
        if (real_time() - noticeboard->began > patience) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            return HUNG;
        }
        usleep(5000);
    }
    if (WIFSIGNALED(status))
        (void)fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
    return status == 0 ? PASSED : FAILED;
}

enum verdict supervise(void (*trials)(void), weft_time patience)
{
    noticeboard =
        mmap(NULL, sizeof *noticeboard, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(noticeboard != MAP_FAILED);
    announce("before the first trial");
    (void)fflush(NULL);

    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        trials();
        announce("after the last trial");
        exit(0);
    }

    enum verdict verdict = watch(child, patience);
    if (verdict != PASSED)
        (void)fprintf(stderr, "%s: %s\n", verdict == HUNG ? "HUNG" : "FAILED", noticeboard->trial);
    munmap(noticeboard, sizeof *noticeboard);
    return verdict;
}

void shut_down(weft_runtime *runtime, weft_shutdown_mode mode)
{
    int status = weft_runtime_shutdown(runtime, mode, PATIENCE / 2);

    if (status < 0)
        weft_dump_tasks(runtime, stderr);
    CHECK_EQ(status, 0);
}

int count_open_files(void)
{
    DIR *directory = opendir("/proc/self/fd");
    int count = 0;

    CHECK(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char target[64] = "";

        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0)
            count += !strstr(target, ":[event") && !strstr(target, ":[io_uring]") &&
                     !strstr(target, ":[timerfd]");
    }
    closedir(directory);
    return count;
}
