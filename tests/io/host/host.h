/* What the tests of the runtime's effect on its host share. They look at weft from outside, with
 * Linux's own calls, so most run on the test's thread and send single calls to a worker. */
#pragma once

#include "io/conformance/steps.h"

#include <poll.h>
#include <unistd.h>

/* Starts a call whose result is a `ssize_t`, pinned to a worker, and gives its handle. */
#define BEGIN_ON(runtime, worker, call)                            \
    ({                                                             \
        pending begun;                                             \
        CHECK_EQ(weft_spawn_to(runtime, worker, call, &begun), 0); \
        begun;                                                     \
    })

/* Runs such a call to its end, and gives its result. */
#define CALL_ON(runtime, worker, call) finish(BEGIN_ON(runtime, worker, call))

/* Waits for a task, and gives its result. */
#define finish(task) finish_task(__FILE__, __LINE__, task)
ssize_t finish_task(const char *file, int line, pending task);

/* Returns once every task that was begun on the worker has run until it had to wait. */
void settle_worker(weft_runtime *runtime, int worker);

/* Returns once every worker is asleep. */
void await_idleness(const weft_runtime *runtime);

/* Waits until `descriptor` has one of `events` or has hung up, and gives what it has. */
int await_events(int descriptor, short events);

/* Gives what `descriptor` has now. */
int events_of(int descriptor, short events);

/* Gives a blocking socket that is connected to `*address`. */
int dial_directly(const weft_address *address);

/* Binds a socket of this type as a restarted server would, and closes it. Gives 0 or the error. */
int try_to_bind(const weft_address *address, int type);

/* A connection that weft accepted on worker 0, from a plain blocking socket. */
struct visit {
    weft_socket ours;
    int theirs;
};

struct visit open_visit(weft_runtime *runtime);

/* Makes worker 0 wait for and receive so many messages that a driver may expect more. */
void make_busy(weft_runtime *runtime, struct visit visit);

/* Makes a file that has no name, on the file system of the working directory. */
int open_scratch_file(int flags);

/* Forks, and gives 0 in the child, which dies with the test. */
pid_t fork_child(void);

/* Waits for a child, and checks that it exited with 0. */
void check_child(pid_t child);

/* ThreadSanitizer refuses new threads after a fork beside Criterion's own. */
#define CHILD_STARTS_THREADS .disabled = UNDER_TSAN

/* Each gives 0 or the error. The second closes the connection. */
WEFT_ASYNC_DECLARE(ssize_t, accept_into, ((weft_socket, listener), (weft_socket *, peer)));
WEFT_ASYNC_DECLARE(ssize_t, accept_and_close, ((weft_socket, listener)));

/* Makes one pooled receive, and gives how many bytes came or the error. */
WEFT_ASYNC_DECLARE(ssize_t, receive_and_drop, ((weft_socket, socket)));

/* Gives 0 after so many short sleeps. */
WEFT_ASYNC_DECLARE(ssize_t, sleep_repeatedly, ((int, count)));
