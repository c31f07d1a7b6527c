/* What pipes do beyond the rules for all input and output. */
#include "io/conformance/steps.h"

CASE(pipes, the_end_comes_after_the_last_byte_and_stays,
     (weft_pipe reader, writer; pending task; char data[100]; int worker;))
{
    WEFT_BEGIN;
    make_sample(self->data, 100, 0);
    for (self->worker = 0; self->worker < 2; self->worker++) {
        CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
        START_ON(self->worker, read_sample(self->reader, 0, SIZE_MAX), &self->task);
        WEFT_AWAIT(settle());
        CHECK_AWAIT(weft_timeout(0, weft_pipe_write(self->writer, self->data, 100)), 100);
        CHECK_EQ(weft_close(self->writer), 0);
        CHECK_RESULT(&self->task, 100);
        CHECK_AWAIT(weft_timeout(0, read_sample(self->reader, 0, 1)), 0);
        CHECK_AWAIT(weft_ready(self->reader, WEFT_READABLE), WEFT_READABLE);
    }
    WEFT_RETURN();
}

CASE(pipes, a_write_fails_as_soon_as_the_reader_is_closed, (weft_pipe reader, writer;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
    CHECK_AWAIT(weft_timeout(WEFT_US(100), read_sample(self->reader, 0, 1)), -ETIMEDOUT);
    CHECK_EQ(weft_close(self->reader), 0);
    CHECK_AWAIT(weft_pipe_write(self->writer, "x", 1), -EPIPE);
    WEFT_RETURN();
}

CASE(pipes, each_end_refuses_the_other_s_call_and_an_empty_read,
     (weft_pipe reader, writer; char byte;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
    CHECK_AWAIT(weft_pipe_read(self->writer, &self->byte, 1), -EBADF);
    CHECK_AWAIT(weft_pipe_write(self->reader, "x", 1), -EBADF);
    CHECK_AWAIT(weft_pipe_read(self->reader, &self->byte, 0), -EINVAL);
    CHECK_AWAIT(weft_pipe_write(self->writer, "", 0), 0);
    WEFT_RETURN();
}

/* No event will ever come for the direction that an end does not have. */
CASE(pipes, each_end_refuses_the_other_s_call_after_a_wait_too,
     (weft_pipe reader, writer; char byte;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_ready(self->writer, WEFT_READABLE)), -ETIMEDOUT);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_ready(self->reader, WEFT_WRITABLE)), -ETIMEDOUT);
    CHECK_AWAIT(weft_pipe_read(self->writer, &self->byte, 1), -EBADF);
    CHECK_AWAIT(weft_pipe_write(self->reader, "x", 1), -EBADF);
    WEFT_RETURN();
}

CASE(pipes, shutting_a_stream_down_ends_the_reader_s_stream,
     (weft_pipe reader, writer; weft_stream from, to; weft_bytes line; pending task;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
    weft_stream_init(&self->from, self->reader);
    weft_stream_init(&self->to, self->writer);
    START(weft_stream_read_line(&self->from, &self->line, 100), &self->task);
    CHECK_AWAIT(weft_stream_write(&self->to, "one ", 4), 4);
    CHECK_EQ(weft_stream_queue(&self->to, "line\n", 5), 5);
    CHECK_AWAIT(weft_stream_shutdown(&self->to), 0);
    CHECK_RESULT(&self->task, 9);
    CHECK_AWAIT(weft_stream_read_line(&self->from, &self->line, 100), 0);
    CHECK_EQ(weft_stream_close(&self->from), 0);
    weft_stream_close(&self->to);
    WEFT_RETURN();
}
