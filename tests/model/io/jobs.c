/* Opening the models' handles, and performing their operations. */
#include "io/jobs.h"

#include "io/core/perform.h"
#include "io/drivers/posix/descriptor.h"

#include <stdlib.h>

struct target open_target(unsigned traits)
{
    struct target target = {.file = kernel_open()};

    MODEL_ASSERT(weft__open_descriptor(&target.io, target.file->descriptor, traits) == 0);
    return target;
}

struct target open_socket(void)
{
    return open_target(WEFT__POLLABLE | WEFT__STREAM | WEFT__SHORT_READ_DRAINS);
}

struct target open_socket_at(unsigned worker, enum weft__direction direction,
                             enum readiness readiness)
{
    struct target socket = open_socket();
    struct job job;

    if (direction == WEFT__INPUT)
        START(&job, worker, socket, RECEIVE, .is_cancellable = readiness == DRAINED);
    else
        START(&job, worker, socket, SEND, .is_cancellable = readiness == DRAINED);
    model_worker_run(worker);
    if (readiness == DRAINED)
        cancel(&job, -ECANCELED);
    else
        (direction == WEFT__INPUT ? kernel_deliver : kernel_make_room)(socket.file, 1);
    model_worker_run(worker);
    MODEL_ASSERT(job.has_ended);
    socket.file->sent = socket.file->runs = 0;
    return socket;
}

struct frame {
    struct weft__operation operation;
    weft_io accepted;
    unsigned char data[4];
};

static struct frame *begin_operation(const struct job *job)
{
    struct frame *frame = malloc(sizeof *frame);

    MODEL_ASSERT(job->buffer || job->size < sizeof frame->data);
    memset(frame->data, job->target.file->identity, sizeof frame->data);
    weft__operation_init(&frame->operation, job->opcode,
                         job->buffer ? job->buffer->data : (char *)frame->data,
                         job->size ? job->size : 1);
    if (job->buffer)
        frame->operation.buffer = job->buffer;
    else
        frame->operation.opened = &frame->accepted;
    return frame;
}

static void end_operation(struct job *job, struct frame *frame)
{
    job->result = frame->operation.result;
    if (job->opcode == WEFT__OP_SEND_ALL || job->opcode == WEFT__OP_SEND_BUFFER)
        job->total += frame->operation.moved;
    else if (job->result >= 0)
        job->total += job->opcode == WEFT__OP_ACCEPT ? 1 : (size_t)job->result;
    /* The end of the runtime must close the connection. */
    if (job->opcode == WEFT__OP_ACCEPT && job->result == 0)
        MODEL_ASSERT(weft__handle_is_ours(frame->accepted));
    free(frame);
}

WEFT_ASYNC(void, perform_job, ((struct job *, job)), (struct frame * frame;))
{
    struct job *job = self->job;

    WEFT_BEGIN;
    do {
        self->frame = begin_operation(job);
        WEFT__PERFORM(&self->frame->operation, job->target.io);
        end_operation(job, self->frame);
    } while (job->result > 0 && job->repeats-- > 0);
    weft_buffer_release(&job->buffer);
    job->has_ended = true;
    WEFT_RETURN();
}

void start_job(struct job *job, unsigned worker, struct job plan)
{
    *job = plan;

    __auto_type call = perform_job(job);
    job->task = model_worker_spawn(worker, &call.weft__head, job->is_cancellable);
}

void cancel(struct job *job, int error)
{
    weft__task_cancel(job->task, error);
    weft__task_release(job->task);
}
