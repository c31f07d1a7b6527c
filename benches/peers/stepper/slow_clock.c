/* Replacing the stepped thread's readings of the clock. */
#include "slow_clock.h"

#include <dlfcn.h>
#include <err.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <time.h>

enum {
    NS_PER_SECOND = 1000000000
};

static uint64_t now_ns, clock_gettime_entry, time_entry;
static struct timespec date;

/* The call that is under way. */
static struct reading {
    enum {
        READING_NONE,
        READING_MONOTONIC,
        READING_DATE,
        READING_SECONDS /* time() returns its result, and stores it only if given a place. */
    } kind;
    uint64_t result, stack;
} reading;

uint64_t real_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static uint64_t vdso_of(pid_t thread)
{
    char path[64];
    uint64_t pair[2] = {0};
    snprintf(path, sizeof path, "/proc/%d/auxv", thread);
    FILE *vector = fopen(path, "r");
    if (!vector)
        err(1, "%s", path);
    while (pair[0] != AT_SYSINFO_EHDR)
        if (fread(pair, sizeof pair, 1, vector) != 1)
            errx(1, "the process has no vDSO");
    fclose(vector);
    return pair[1];
}

static uint64_t vdso_entry(pid_t thread, const char *name)
{
    /* Every process has the same vDSO, each at an address of its own. */
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *own = vdso ? dlsym(vdso, name) : NULL;
    if (!own)
        errx(1, "the vDSO has no %s", name);
    return vdso_of(thread) + ((uintptr_t)own - getauxval(AT_SYSINFO_EHDR));
}

void slow_clock_start(pid_t thread)
{
    clock_gettime_entry = vdso_entry(thread, "__vdso_clock_gettime");
    time_entry = vdso_entry(thread, "__vdso_time");
    now_ns = real_ns();
    clock_gettime(CLOCK_REALTIME, &date);
}

void slow_clock_advance(uint64_t ns)
{
    now_ns += ns;
}

static void poke(pid_t thread, enum __ptrace_request space, uint64_t address, uint64_t value)
{
    if (ptrace(space, thread, address, value) < 0)
        err(1, "cannot replace a reading of the clock");
}

static void replace_reading(pid_t thread)
{
    if (reading.kind == READING_SECONDS) {
        poke(thread, PTRACE_POKEUSER, offsetof(struct user, regs.rax), (uint64_t)date.tv_sec);
        if (reading.result)
            poke(thread, PTRACE_POKEDATA, reading.result, (uint64_t)date.tv_sec);
        return;
    }

    uint64_t date_ns = (uint64_t)date.tv_sec * NS_PER_SECOND + (uint64_t)date.tv_nsec;
    uint64_t ns = reading.kind == READING_DATE ? date_ns : now_ns;
    poke(thread, PTRACE_POKEDATA, reading.result, ns / NS_PER_SECOND);
    poke(thread, PTRACE_POKEDATA, reading.result + 8, ns % NS_PER_SECOND);
}

void slow_clock_watch(pid_t thread, const struct user_regs_struct *registers)
{
    clockid_t clock = (clockid_t)registers->rdi;

    if (registers->rip == time_entry) {
        reading = (struct reading){READING_SECONDS, registers->rdi, registers->rsp};
    } else if (registers->rip == clock_gettime_entry) {
        if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE)
            reading = (struct reading){READING_MONOTONIC, registers->rsi, registers->rsp};
        else if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
            reading = (struct reading){READING_DATE, registers->rsi, registers->rsp};
    } else if (reading.kind != READING_NONE && registers->rsp > reading.stack) {
        replace_reading(thread);
        reading.kind = READING_NONE;
    }
}
