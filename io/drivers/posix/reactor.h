/* The reactor: how the epoll and io_uring drivers take an operation from submission to completion.
 *
 * Each worker has one reactor, and is called its owner. The reactor waits for sockets in an
 * edge-triggered epoll set, and asks the kernel to transfer only when that will not block. So the
 * kernel never holds a pending request on a socket: nothing is read or accepted ahead, a close
 * frees the descriptor at once, and any thread can cancel or take over an operation without help
 * from the thread that submitted it. An io_uring, where there is one, makes a whole batch of those
 * transfers in one system call, and does file I/O.
 *
 * Terms (state.h has the structs):
 *
 * - A request is the reactor's state for one operation.
 * - An attempt is one try at a request's system call.
 * - A side is one direction of a handle, input or output, with its queue of waiting requests.
 * - A side's home is the reactor whose lock guards it and whose epoll set watches it. A side with
 *   no requests moves to whichever worker next submits to it, so it follows its task. While it has
 *   requests at another home, a new request joins them there or, with rescue off, goes to a replica
 *   (replica.h).
 * - A side is ready for every opcode except the last one that would have blocked, because one
 *   system call may succeed or fail where another would block.
 *
 *   SUBMITTED --> WAITING --> RUNNABLE --> RUNNING --> FINISHED
 *
 * A request skips WAITING if its side is ready, and returns there from RUNNING if the attempt would
 * block. It may also be PAUSED in place of WAITING, or OFFLOADED in place of RUNNABLE and RUNNING.
 *
 * 1. Submit. The task adds the request to its own reactor's submission queue, which needs no atomic
 *    read-modify-write. If the side has another home, or batching would gain nothing, the task
 *    takes the home's lock and does the next steps itself.
 * 2. Admit. The next thread to take the reactor's lock checks that the handle is open and the side
 *    still has its home here. On a stream it marks the side busy, or fails the request with -EBUSY.
 * 3. Wait. If the side is not ready for the request, the request joins the side's queue. An epoll
 *    event makes the first waiter runnable. Each request that finishes does the same for the next
 *    waiter, if the side is ready for that one. So one event wakes one task. A request on a regular
 *    file or a path has no side, and skips this step.
 * 4. Attempt. The owner takes a batch of runnable requests, drops the lock, and makes their system
 *    calls. A request that may block its thread goes to the io_uring or the blocking pool instead.
 * 5. End the attempt. With the lock again, the thread applies each result. If the call would have
 *    blocked, the request returns to step 3, and the side stops being ready for that opcode, unless
 *    an event has come since the attempt began. If another waiter might succeed even so, as a wait
 *    for readiness or for a hang-up might, that waiter becomes runnable. A datagram send that would
 *    block several times in a row pauses for a millisecond instead, because epoll may never report
 *    room for it.
 * 6. Complete. The thread that holds the lock when a request finishes wakes its task after
 *    unlocking.
 *
 * A cancellation or a close removes a request at any step but 4. During step 4 it only sets
 * `cancel_error` or changes the handle's generation, and step 5 acts on that. A cancellation first
 * gives one last attempt to a request that has had none, is runnable, or has met its deadline,
 * unless the attempt could block. A close does the same for a runnable send.
 *
 * A thread takes locks in the order handle, reactor, blocking pool, and holds at most one reactor's
 * lock at a time. */
#pragma once

#include "io/drivers/posix/opcodes.h"

/* Takes the lock, and admits every request in the submission queue. */
void weft__reactor_lock(struct weft__reactor *reactor);

/* Drops the lock, and wakes the owner if the caller is another thread and has left work for it.
 * Gives the requests that have finished, which the caller must pass to weft__complete once it holds
 * no lock. */
struct weft__request *weft__reactor_unlock(struct weft__reactor *reactor);

/* Wakes the task of each request in a chain, except that of `own`, which is the calling task's
 * request or NULL. Says whether `own` was in the chain. */
bool weft__complete(struct weft__request *finished, const struct weft__request *own);

/* Any thread. Ends the owner's current or next wait for events. */
void weft__reactor_interrupt(struct weft__reactor *reactor);

/* Without the lock. Attempts a request that the caller has taken, and ends the attempt. Gives the
 * finished requests, as weft__reactor_unlock does. */
struct weft__request *weft__request_run(struct weft__request *request);

/* For the remaining functions, the caller holds the lock of the request's reactor, or of the side's
 * home. */

void weft__request_admit(struct weft__request *request);

/* Takes a waiting, runnable or paused request off its list. The caller must then attempt it or end
 * it. */
void weft__request_take(struct weft__request *request);

/* Takes all of a side's waiting and paused requests, and gives them linked by `next`. */
struct weft__request *weft__side_take_waiters(struct weft__side *side);

/* These are for a request that the caller has taken. The first applies the result of an attempt.
 * The second finishes the request with an error. The third finishes it with `must_resubmit` set, so
 * that its task submits it again on whichever worker runs that task next. */
void weft__request_end_attempt(struct weft__request *request, ssize_t result);
void weft__request_fail(struct weft__request *request, int error);
void weft__request_return_to_task(struct weft__request *request);

/* Hands a request to the blocking pool, or fails it if the pool refuses. The request's side, if it
 * has one, already counts it in `active`. */
void weft__request_offload(struct weft__request *request);

/* Adds a side to its home's epoll set, or removes it. Returns 0 or a negative errno. */
int weft__side_set_registered(struct weft__handle *handle, struct weft__side *side,
                              bool is_registered);

/* Marks the sides that the events name as ready, and starts the first waiter of each. */
void weft__reactor_dispatch(struct weft__reactor *reactor, const struct weft__events *events);

/* Makes the paused requests runnable if their time has come. */
void weft__reactor_resume_paused(struct weft__reactor *reactor);

/* Takes as many runnable requests as a worker may attempt without neglecting its tasks and timers.
 */
struct weft__request *weft__reactor_take_batch(struct weft__reactor *reactor);

/* The caller also holds the handle's lock. Detaches a side from its home. The side must have no
 * waiting request. */
void weft__side_evict(struct weft__handle *handle, struct weft__side *side);

static inline bool weft__reactor_has_submissions(const struct weft__reactor *reactor)
{
    return weft__load(&reactor->submitted, RELAXED) != weft__load(&reactor->admitted, RELAXED);
}

/* Says whether an attempt of that operation on the side might succeed. Any thread may ask, but
 * without the home's lock the answer is only a hint. */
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
           &weft__posix_handle_of(weft__operation_of(request)->handle)->sides[WEFT__OUTPUT];
}
