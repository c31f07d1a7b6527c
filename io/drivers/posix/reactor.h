/* The reactor: how both POSIX drivers take an operation from submission to completion.
 *
 * Each worker has one. It waits for sockets in an epoll set, edge-triggered, and asks the kernel to
 * transfer only when that will not block. So the kernel never holds a request of ours on a socket.
 * Nothing is read or accepted ahead, a close frees the descriptor at once, and any thread can
 * cancel or take over a request without the help of the thread that submitted it. A ring, where
 * there is one, makes a whole batch of those transfers in one system call, and does file I/O.
 *
 * Each direction of a handle, a side, has one reactor for its home. A side moves to the worker that
 * submits to it whenever it has no requests, so it follows its task. While it has requests
 * elsewhere, a new one joins them there, or with rescue off goes to a replica (replica.h).
 *
 * A side is ready for every opcode except the one that it last refused, since one call may succeed
 * or fail where another would block. A request goes like this:
 *
 * 1. Its task adds it to its own reactor's submission queue, which takes no atomic step. If the
 *    side has another home, or a batch would gain nothing, the task takes the lock itself instead.
 * 2. The next holder of the lock admits it: it checks the handle, and takes the side if it must.
 * 3. If the side is not ready for it, the request waits there. An event makes the first waiter
 *    runnable, and each request that finishes does the same for the next, if the side is ready for
 *    that one. So one event wakes one task. A request on a file or a path never waits here.
 * 4. The owner takes a batch of runnable requests, and attempts them without the lock. A request
 *    that may hold its thread goes to the ring or the blocking pool instead.
 * 5. With the lock again, each result is settled. A request that would block returns to step 3, and
 *    the side refuses its opcode, unless an event has come since the attempt began. If that refusal
 *    may not hold for another waiter, as with readiness and hang-ups, that one becomes runnable. A
 *    datagram that is refused again and again pauses instead, since no event may come for it.
 * 6. Whoever holds the lock when a request finishes completes it after unlocking.
 *
 * A cancellation or a close takes a request out at any step but 4, where it leaves a note for 5. A
 * cancellation first gives one attempt to a request that has had none, is runnable, or has met its
 * deadline, unless that could block. A close does the same for a runnable send.
 *
 * Locks are taken in the order handle, reactor, blocking pool, and only one reactor's at a time. */
#pragma once

#include "io/drivers/posix/kinds.h"

/* Takes the lock, and admits what has been submitted. */
void weft__reactor_lock(struct weft__reactor *reactor);

/* Wakes the owner if another thread has left work for it. Gives the requests that have finished,
 * which the caller must pass to weft__complete once it holds no lock. */
struct weft__request *weft__reactor_unlock(struct weft__reactor *reactor);

/* Fires each operation of a chain, except `own`, which may be NULL. Says whether `own` was there.
 */
bool weft__complete(struct weft__request *finished, const struct weft__request *own);

/* Any thread. */
void weft__reactor_interrupt(struct weft__reactor *reactor);

/* Without the lock. Attempts a request that the caller has taken, and settles it. Gives what
 * weft__reactor_unlock does. */
struct weft__request *weft__request_run(struct weft__request *request);

/* For the rest, the caller holds the lock of the request's reactor, or of the side's home. */

void weft__request_admit(struct weft__request *request);

/* Finishes a request that was never admitted. */
void weft__request_reject(struct weft__request *request, int error);

/* Makes a waiting, runnable or paused request the caller's, to attempt or to end. */
void weft__request_take(struct weft__request *request);

/* Takes all of a side's waiting and paused requests, and gives them linked by `next`. */
struct weft__request *weft__side_take_waiters(struct weft__side *side);

/* These are for a request that the caller has taken. The first gives it the result of an attempt,
 * the second ends it with an error, and the third gives it back to its task, to submit again. */
void weft__request_end_attempt(struct weft__request *request, ssize_t result);
void weft__request_fail(struct weft__request *request, int error);
void weft__request_return_to_task(struct weft__request *request);

/* Hands a request that counts as active to the pool, or fails it. */
void weft__request_offload(struct weft__request *request);

/* Adds a side to its home's epoll set, or removes it. Returns 0 or a negative errno. */
int weft__side_set_watched(struct weft__handle *handle, struct weft__side *side, bool is_watched);

/* Acts on the events of a harvest. */
void weft__reactor_dispatch(struct weft__reactor *reactor, const struct weft__events *events);

/* Makes the paused requests runnable if their time has come. */
void weft__reactor_resume_paused(struct weft__reactor *reactor);

/* Takes as many runnable requests as a worker may attempt without neglecting its tasks and timers.
 */
struct weft__request *weft__reactor_take_batch(struct weft__reactor *reactor);

/* With the handle's lock held too. Leaves a side that has no request without a home. */
void weft__side_evict(struct weft__handle *handle, struct weft__side *side);

static inline bool weft__reactor_has_submissions(const struct weft__reactor *reactor)
{
    return weft__load(&reactor->submitted, RELAXED) != weft__load(&reactor->admitted, RELAXED);
}

/* Any thread, as a hint. Says whether the side is worth an attempt of that operation. */
static inline bool weft__side_is_ready(const struct weft__side *side,
                                       const struct weft__operation *operation)
{
    return weft__load(&side->would_block_opcode, RELAXED) != operation->opcode;
}

static inline bool weft__side_is_idle(const struct weft__side *side)
{
    return !side->first_waiting && side->active == 0;
}

static inline bool weft__is_output(struct weft__request *request)
{
    return request->side ==
           &weft__slot_of(weft__operation_of(request)->handle)->sides[WEFT__OUTPUT];
}
