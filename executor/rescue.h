/* Rescue: keeping a stuck worker's tasks, timers and I/O going. Only the monitor's thread may call
 * this. monitor.h says when it does, and policy/rescue.h has the rules.
 *
 * Each scan has these steps:
 *
 * 1. The monitor tells each long batch to end after its current poll, and decides which workers are
 *    stuck.
 * 2. It fires their timers and serves their I/O. It runs no task itself: the tasks that it wakes go
 *    to the stuck worker's inboxes.
 * 3. It activates as many spare workers as it takes to have a minimum of threads that are not
 *    stuck.
 * 4. If a stuck worker has stealable tasks, the monitor wakes or starts a helper to steal them.
 *    Those tasks then submit their I/O on the helper. Workers that are awake also steal from their
 *    stuck neighbours before each batch.
 * 5. If long polls occupy too many CPUs, it keeps them off a few, which it reserves for short polls
 *    (thread_control.h). */
#pragma once

#include "executor/registry.h"

/* Makes one scan. Returns the time until the next is due, or 0 if the monitor may sleep until its
 * alarm rings. */
int64_t weft__rescue(struct weft__registry *registry, int64_t now);
