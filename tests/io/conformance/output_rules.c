/* The rules that every call which waits for room keeps. */
#include "io/conformance/output.h"

/* Starts the call, and waits until its first bytes have arrived. It cannot have finished. */
WEFT_ASYNC(void, begin_output,
           ((struct output *, output), (enum output_call, call), (pending *, task)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_output(self->output, self->call));
    START(put(self->output), self->task);
    CHECK_AWAIT(weft_io_ready(self->output->reader, WEFT_READABLE), WEFT_READABLE);
    WEFT_AWAIT(settle());
    CHECK(!weft_is_finished(*self->task));
    WEFT_RETURN();
}

WEFT_ASYNC(void, waits_for_its_reader_and_delivers_every_byte, ((enum output_call, call)),
           (struct output output; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    CHECK_AWAIT(drain(&self->output, 0, OUTPUT_SIZE), OUTPUT_SIZE);
    CHECK_RESULT(&self->task, 0);
    CHECK_EQ(weft_io_close(self->output.io), 0);
    CHECK_AWAIT(drain(&self->output, 0, SIZE_MAX), 0);
    WEFT_RETURN();
}
FOR_ALL_OUTPUTS(waits_for_its_reader_and_delivers_every_byte)

WEFT_ASYNC(void, is_cancelled_by_a_close_and_says_what_went, ((enum output_call, call)),
           (struct output output; pending task; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    CHECK_EQ(weft_io_close(self->output.io), 0);
    WEFT_AWAIT(self->result, result_of(&self->task));
    /* A plain send may just have finished, and then it is the next that meets the close. */
    if (self->call != OUTPUT_SEND || self->result != -EBADF)
        CHECK_EQ(self->result, -ECANCELED);
    CHECK_AWAIT(drain(&self->output, 0, SIZE_MAX), self->output.sent);
    CHECK_AWAIT(put(&self->output), -EBADF);
    WEFT_RETURN();
}
FOR_ALL_OUTPUTS(is_cancelled_by_a_close_and_says_what_went)

WEFT_ASYNC(void, can_be_resumed_on_another_worker_after_a_cancellation, ((enum output_call, call)),
           (struct output output; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    weft_cancel(self->task);
    CHECK_RESULT(&self->task, -ECANCELED);
    CHECK(self->output.sent > 0);
    START_ON(1, put(&self->output), &self->task);
    CHECK_AWAIT(drain(&self->output, 0, OUTPUT_SIZE), OUTPUT_SIZE);
    CHECK_RESULT(&self->task, 0);
    WEFT_RETURN();
}
FOR_ALL_OUTPUTS(can_be_resumed_on_another_worker_after_a_cancellation)

WEFT_ASYNC(void, repeats_and_drops_nothing_across_time_outs, ((enum output_call, call)),
           (struct output output; pending reader; weft_time limit; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_output(&self->output, self->call));
    START_ON(1, drain(&self->output, 0, SIZE_MAX), &self->reader);
    /* The limit grows, so that the slowest machine gets to the end too. */
    for (self->limit = 0; self->output.sent < OUTPUT_SIZE; self->limit += WEFT_US(10)) {
        WEFT_AWAIT(self->result, weft_timeout(self->limit, put(&self->output)));
        CHECK(self->result == 0 || self->result == -ETIMEDOUT);
    }
    CHECK_EQ(weft_io_close(self->output.io), 0);
    CHECK_RESULT(&self->reader, OUTPUT_SIZE);
    WEFT_RETURN();
}
FOR_ALL_OUTPUTS(repeats_and_drops_nothing_across_time_outs)

WEFT_ASYNC(void, fails_when_its_reader_leaves, ((enum output_call, call)),
           (struct output output; pending task; ssize_t result;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    CHECK_EQ(weft_io_close(self->output.reader), 0);
    WEFT_AWAIT(self->result, result_of(&self->task));
    /* A reset that comes in the middle of a copy from a file is used up by cutting that short. */
    if (self->call != OUTPUT_SEND_FILE || self->result != -EPIPE)
        CHECK_EQ(self->result, self->call == OUTPUT_PIPE_WRITE ? -EPIPE : -ECONNRESET);
    CHECK(self->output.sent > 0);
    CHECK_AWAIT(put(&self->output), -EPIPE);
    WEFT_RETURN();
}
FOR_ALL_OUTPUTS(fails_when_its_reader_leaves)

WEFT_ASYNC(void, sends_nothing_for_another_runtime, ((enum output_call, call)),
           (struct output output; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_output(&self->output, self->call));
    CHECK_EQ(weft_runtime_spawn(foreign_runtime(), put(&self->output), &self->task), 0);
    CHECK_RESULT(&self->task, -EXDEV);
    CHECK_EQ(weft_io_close(self->output.io), 0);
    CHECK_AWAIT(drain(&self->output, 0, SIZE_MAX), 0);
    WEFT_RETURN();
}
FOR_ALL_OUTPUTS(sends_nothing_for_another_runtime)

/* Tries to write between the call's steps, until it is cancelled. A gap in the hold lets it in. */
WEFT_ASYNC(ssize_t, intrude, ((struct output *, output), (atomic_int *, tries)), (ssize_t result;))
{
    WEFT_BEGIN;
    for (;; ++*self->tries) {
        if (self->output->call == OUTPUT_PIPE_WRITE)
            WEFT_AWAIT(self->result, weft_pipe_write((weft_pipe){self->output->io}, "!", 1));
        else if (self->output->call == OUTPUT_STREAM_WRITE)
            WEFT_AWAIT(self->result, weft_stream_write(&self->output->stream, "!", 1));
        else
            WEFT_AWAIT(self->result, weft_send((weft_socket){self->output->io}, "!", 1));
        if (self->result != -EBUSY)
            WEFT_RETURN(self->result);
        WEFT_TRY(weft_yield());
    }
}

WEFT_ASYNC(void, holds_its_direction_from_start_to_end, ((enum output_call, call)),
           (struct output output; pending task, intruders[2]; atomic_int tries[2]; int i;))
{
    const size_t early = OUTPUT_SIZE - CONNECTION_CAPACITY;

    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    for (self->i = 0; self->i < 2; self->i++) {
        self->tries[self->i] = 0;
        START_ON(self->i, intrude(&self->output, &self->tries[self->i]), &self->intruders[self->i]);
        while (self->tries[self->i] == 0 && !weft_is_finished(self->intruders[self->i]))
            WEFT_AWAIT(settle());
    }
    CHECK_AWAIT(drain(&self->output, 0, early), early);
    for (self->i = 0; self->i < 2; self->i++) {
        weft_cancel(self->intruders[self->i]);
        CHECK_RESULT(&self->intruders[self->i], -ECANCELED);
    }
    CHECK_AWAIT(drain(&self->output, early, OUTPUT_SIZE - early), OUTPUT_SIZE - early);
    CHECK_RESULT(&self->task, 0);
    WEFT_RETURN();
}
FOR_COMPOUND_OUTPUTS(holds_its_direction_from_start_to_end)

WEFT_ASYNC(void, leaves_the_other_direction_free, ((enum output_call, call)),
           (struct output output; pending task, receiver;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    START_ON(1, receive_sample((weft_socket){self->output.io}, 0, MIB), &self->receiver);
    CHECK_AWAIT(send_sample((weft_socket){self->output.reader}, 0, MIB), MIB);
    CHECK_RESULT(&self->receiver, MIB);
    CHECK_AWAIT(drain(&self->output, 0, OUTPUT_SIZE), OUTPUT_SIZE);
    CHECK_RESULT(&self->task, 0);
    WEFT_RETURN();
}
FOR_SOCKET_OUTPUTS(leaves_the_other_direction_free)

WEFT_ASYNC(void, is_woken_by_a_shutdown_of_its_direction, ((enum output_call, call)),
           (struct output output; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(begin_output(&self->output, self->call, &self->task));
    CHECK_EQ(weft_socket_shutdown((weft_socket){self->output.io}, SHUT_WR), 0);
    CHECK_RESULT(&self->task, -EPIPE);
    CHECK_AWAIT(drain(&self->output, 0, SIZE_MAX), self->output.sent);
    WEFT_RETURN();
}
FOR_SOCKET_OUTPUTS(is_woken_by_a_shutdown_of_its_direction)
