/* Counts the user instructions of one thread exactly, by single-stepping it with ptrace. Unlike
 * perf it needs no hardware counters, and unlike Valgrind it leaves io_uring alone.
 *
 * The main thread steps, as ptrace demands, and a second thread answers standard input. */
#include "instruction.h"
#include "slow_clock.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __x86_64__
#error "the stepper knows only x86-64"
#endif

static const char usage[] =
    "usage: stepper THREAD\n"
    "Steps that thread, holds the rest of its process still, and prints attached=1, or attached=0\n"
    "if ptrace is refused. For each line of standard input it waits until the thread sleeps, and\n"
    "prints what has run since the line before: sites=N, then N lines of an address and its\n"
    "counts. The process is killed when the stepper ends.\n";

enum {
    MOST_SITES = 1 << 18,
    QUIET_US = 20000, /* A thread that stays this long in one system call has run out of work. */
};

struct site {
    uint64_t address, count;
    enum instruction_kind kind;
};

static pid_t thread;
static int memory;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static struct site sites[MOST_SITES];
static unsigned site_count;
static uint64_t steps;
static bool is_in_system_call;

static struct site *site_at(uint64_t address)
{
    struct site *site = &sites[address * 0x9e3779b97f4a7c15 >> 40 & (MOST_SITES - 1)];
    while (site->address && site->address != address)
        site = site == sites ? &sites[MOST_SITES - 1] : site - 1;
    if (site->address)
        return site;

    unsigned char code[LONGEST_INSTRUCTION];
    ssize_t size = pread(memory, code, sizeof code, (off_t)address);
    if (size <= 0)
        err(1, "cannot read the code at %#" PRIx64, address);
    if (++site_count == MOST_SITES)
        errx(1, "the thread has run too many different instructions");
    *site = (struct site){address, 0, instruction_classify(code, (size_t)size)};
    return site;
}

static bool is_asleep(void)
{
    char path[64], text[512] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", thread, thread);
    FILE *file = fopen(path, "r");
    if (!file || !fgets(text, sizeof text, file))
        err(1, "%s", path);
    fclose(file);

    const char *name_end = strrchr(text, ')');
    return name_end && name_end[2] == 'S';
}

/* Returns with the lock held. */
static void await_quiet(void)
{
    for (uint64_t seen = UINT64_MAX;; usleep(QUIET_US)) {
        pthread_mutex_lock(&lock);
        if (is_in_system_call && steps == seen && is_asleep())
            return;
        seen = steps;
        pthread_mutex_unlock(&lock);
    }
}

static void print_and_reset(void)
{
    unsigned used = 0;
    for (size_t i = 0; i < MOST_SITES; i++)
        used += sites[i].count > 0;
    printf("sites=%u\n", used);
    for (struct site *site = sites; site < sites + MOST_SITES; site++) {
        if (site->count == 0)
            continue;
        printf("address=%" PRIu64 " count=%" PRIu64 " locked=%d system_call=%d\n", site->address,
               site->count, site->kind == INSTRUCTION_LOCKED,
               site->kind == INSTRUCTION_SYSTEM_CALL);
        site->count = 0;
    }
    fflush(stdout);
}

static void *answer(void *unused)
{
    (void)unused;
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        await_quiet();
        print_and_reset();
        pthread_mutex_unlock(&lock);
    }
    _exit(0);
}

/* Gives the signal that the thread should get when it goes on, or 0. */
static int await_stop(pid_t stopping)
{
    int status;
    if (waitpid(stopping, &status, __WALL) < 0 || !WIFSTOPPED(status))
        errx(1, "thread %d has ended", stopping);
    return WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
}

static bool seize(pid_t other)
{
    if (ptrace(PTRACE_SEIZE, other, 0, PTRACE_O_EXITKILL) < 0 ||
        ptrace(PTRACE_INTERRUPT, other, 0, 0) < 0)
        return false;
    await_stop(other);
    return true;
}

/* The others go first, so that no watchdog sees the stepped thread stop. */
static bool seize_process(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", thread);
    DIR *threads = opendir(path);
    if (!threads)
        err(1, "%s", path);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t other = atoi(entry->d_name);
        /* io_uring's threads in the kernel refuse to be traced, and run no user code. */
        if (other && other != thread && !seize(other) && errno != EPERM && errno != ESRCH)
            err(1, "cannot stop thread %d", other);
    }
    closedir(threads);
    snprintf(path, sizeof path, "/proc/%d/mem", thread);
    return seize(thread) && (memory = open(path, O_RDONLY)) >= 0;
}

__attribute__((noreturn)) static void step_for_ever(void)
{
    uint64_t previous = 0;
    for (int pending_signal = 0;;) {
        struct user_regs_struct registers;
        if (ptrace(PTRACE_GETREGS, thread, 0, &registers) < 0)
            err(1, "cannot read the registers");
        slow_clock_watch(thread, &registers);

        pthread_mutex_lock(&lock);
        struct site *site = site_at(registers.rip);
        bool is_new = site->kind != INSTRUCTION_REPEATED || registers.rip != previous;
        site->count += is_new;
        /* The first stop may interrupt a system call, which the first step then starts again. */
        bool calls = site->kind == INSTRUCTION_SYSTEM_CALL || steps == 0;
        is_in_system_call = calls;
        steps++;
        pthread_mutex_unlock(&lock);

        uint64_t began_ns = calls ? real_ns() : 0;
        if (ptrace(PTRACE_SINGLESTEP, thread, 0, (long)pending_signal) < 0)
            err(1, "cannot step");
        pending_signal = await_stop(thread);
        slow_clock_advance(calls ? real_ns() - began_ns : is_new);
        previous = registers.rip;
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || (thread = atoi(argv[1])) <= 0) {
        fputs(usage, stderr);
        return 2;
    }
    bool is_attached = seize_process();
    printf("attached=%d\n", is_attached);
    fflush(stdout);
    if (!is_attached)
        return 1;
    slow_clock_start(thread);

    pthread_t answerer;
    if (pthread_create(&answerer, NULL, answer, NULL) != 0)
        errx(1, "cannot start a thread");
    step_for_ever();
}
