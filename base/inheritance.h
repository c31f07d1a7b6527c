/* What a child process inherits from the pool thread that starts it.
 *
 * Library code in a job may call popen or posix_spawn. The child then has the thread's signal mask,
 * and PR_SET_PDEATHSIG ties it to that thread rather than to the process. So a job may unblock
 * signals on its thread, to make it like one of the program's own, and a pool thread outlives its
 * children. The runtime never unblocks signals unasked, because programs rely on its threads to
 * block the ones that they take with sigwait or a signalfd. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the signals that the caller does not block, with signal N at bit N - 1. */
uint64_t weft__signals_for_jobs(void);

/* In a job. Unblocks `signals`, except for those passed to weft__keep_signals_blocked. */
void weft__unblock_job_signals(uint64_t signals);

/* After a job. Undoes weft__unblock_job_signals, if that was called. */
void weft__reblock_job_signals(void);

/* Any thread. From now on no job unblocks these signals, because a signalfd reads them. */
void weft__keep_signals_blocked(const int *numbers, size_t count);

/* Returns whether the calling thread has started a child that nobody has reaped. */
bool weft__thread_has_children(void);

/* Returns the same. If that is true, nobody may join the thread, and its last call must be
 * weft__thread_outlive_children. */
bool weft__thread_must_outlive_children(void);

/* Returns after the children have all been reaped, or when the library is being unloaded or the
 * process is exiting. */
void weft__thread_outlive_children(void);
