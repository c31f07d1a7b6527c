/* A simulated machine with a processor for every thread.
 *
 * Real threads on a small machine take turns for milliseconds, so a shared line would move far less
 * often than on a large one. Here each thread is a fiber with a clock of its own, and the one whose
 * clock is earliest runs, so all of them advance together, an access at a time. The process's own
 * thread is thread 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_THREADS = 1024
};

/* Makes the caller thread 0. */
void machine_boot(void);

/* Gives the new thread's number. Numbers are not used again. */
unsigned machine_start(void *(*run)(void *), void *argument);
void machine_join(unsigned thread);

unsigned machine_self(void);
int64_t machine_now(void);

/* The first moves the caller's clock on, the second lets earlier threads run, and the third does
 * both. */
void machine_charge(int64_t duration);
void machine_take_turn(void);
void machine_compute(int64_t duration);

/* Sleeps until another thread wakes `key`, and says whether that came before `deadline`. */
bool machine_wait(const void *key, int64_t deadline);
/* Wakes up to `count` threads, longest asleep first. */
void machine_wake(const void *key, int count);

bool machine_is_asleep(unsigned thread);
int64_t machine_cpu_time(unsigned thread);

/* Each thread has its own thread-local variables, but all have them at the same addresses. */
bool machine_is_thread_local(uintptr_t address);
