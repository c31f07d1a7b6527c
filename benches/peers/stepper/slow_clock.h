/* The clocks that the stepped thread sees.
 *
 * Stepping makes each instruction take microseconds. A runtime that times its work would take every
 * task for a long one and change course, so its readings are replaced. The clock that it gets moves
 * by 1 ns for each instruction, and by the real time of each system call.
 *
 * The date stands still, or a server would format a new Date header for every few requests. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

uint64_t real_ns(void);

void slow_clock_start(pid_t thread);
void slow_clock_advance(uint64_t ns);

/* Call it before each step. It follows the thread through the vDSO's clock_gettime and time,
 * whose instructions count like any others, and overwrites the result on the way out. */
void slow_clock_watch(pid_t thread, const struct user_regs_struct *registers);
