/* What a child inherits from the thread that starts it, for threads that run a program's jobs.
 *
 * Library code in a job may call popen or posix_spawn. The child then has the thread's signal mask,
 * and PR_SET_PDEATHSIG ties it to that thread rather than to the process. So a job may have its
 * thread admit signals, as a thread of the program's own would, and a pool thread outlives its
 * children. Signals are not admitted unasked, because programs rely on the runtime's threads to
 * block the ones that they take with sigwait or a signalfd. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives the signals that the caller does not block, with signal N at bit N - 1. */
uint64_t weft__signals_for_jobs(void);

/* In a job. Unblocks those of `signals` that nobody has claimed. */
void weft__admit_signals(uint64_t signals);

/* After a job. Undoes weft__admit_signals, if that was called. */
void weft__exclude_signals(void);

/* Any thread. From now on, no thread admits these signals, which a signalfd awaits. */
void weft__claim_signals(const int *numbers, size_t count);

/* Says whether the calling thread has started a child that nobody has reaped. */
bool weft__thread_has_children(void);

/* Says the same. After true, nobody may join the thread, and its last call must be
 * weft__thread_outlive_children. */
bool weft__thread_must_outlive_children(void);

/* Returns after the children have all been reaped, or when the library is being unloaded or the
 * process is exiting. */
void weft__thread_outlive_children(void);
