/* The handles and tasks of the I/O models. A job is a task that performs one kind of operation.
 *
 * Each operation and its data are on the heap, and the task frees them the moment that it sees the
 * completion. So a second completion, or any later touch, is a use after free. */
#pragma once

#include "io/core/handle.h"
#include "stand_in/workers.h"

struct target {
    weft_io io;
    struct kernel_file *file;
};

/* Any thread that is no worker. The first runtime to await the handle will own it. */
struct target open_target(unsigned traits);

/* The same, with the traits of a TCP socket. */
struct target open_socket(void);

enum readiness {
    DRAINED,
    SEEMS_READY /* though it is empty, or full */
};

/* For the set-up. Opens a socket that a worker has waited for in one direction, so that this side
 * has its home on that worker and is in its epoll set. */
struct target open_socket_at(unsigned worker, enum weft__direction direction,
                             enum readiness readiness);

struct job {
    struct target target;
    enum weft__opcode opcode;
    size_t size;         /* 0 means 1 */
    unsigned repeats;    /* further operations, for as long as each moves something */
    bool is_cancellable; /* the model must then call `cancel` */
    weft_buffer *buffer; /* for WEFT__OP_SEND_BUFFER; the job releases it */

    struct weft__task *task; /* if it is cancellable */
    bool has_ended;
    ssize_t result; /* of the last operation */
    size_t total;   /* bytes or connections, of all of them */
};

/* Fills in a job, which must last until the runtime ends, and queues its task on a worker. */
#define START(record, worker, on, kind, ...) \
    start_job(record, worker, (struct job){.target = (on), .opcode = WEFT__OP_##kind, __VA_ARGS__})
void start_job(struct job *job, unsigned worker, struct job plan);

/* Any thread. `error` is -ECANCELED, or -ETIMEDOUT as at a deadline. */
void cancel(struct job *job, int error);

/* Says whether a job has ended as one does whose handle was closed before or under it. */
static inline bool met_close(const struct job *job)
{
    return job->has_ended && (job->result == -EBADF || job->result == -ECANCELED);
}

/* Each model is explored twice: deeper in schedules alone, and then with stale reads. A loop in
 * these models never gives up, so one turn of it alone is enough. */
#define IO_MODEL_TO(function, schedules, with_stale_reads)                                  \
    MODEL(function, .preemptions = (schedules), .weak_steps = MODEL_NONE, .spin_turns = 1), \
        MODEL(function, .preemptions = (with_stale_reads), .weak_steps = 1, .spin_turns = 1)
#define IO_MODEL(function) IO_MODEL_TO(function, 2, 1)
