/* What weft_send_file() and weft_splice() do beyond the rules for all input and output. */
#include "io/conformance/input.h"
#include "io/conformance/output.h"

CASE(copies, a_file_is_sent_from_any_offset_up_to_its_end,
     (weft_file file; struct connection ends; size_t progress;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(create_sample_file(&self->file, "file", 1000));
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_AWAIT(weft_send_file(self->ends.ours, self->file, 100, 0), 0);
    CHECK_AWAIT(weft_send_file(self->ends.ours, self->file, 100, 50), 50);
    CHECK_AWAIT(weft_send_file(self->ends.ours, self->file, 150, WEFT_TO_END), 850);
    CHECK_AWAIT(receive_sample(self->ends.theirs, 100, 900), 900);
    self->progress = 0;
    CHECK_AWAIT(weft_send_file(self->ends.ours, self->file, 990, 11, &self->progress), -ENODATA);
    CHECK_EQ(self->progress, 10);
    CHECK_EQ(weft_close(self->ends.ours), 0);
    CHECK_AWAIT(receive_sample(self->ends.theirs, 990, SIZE_MAX), 10);
    WEFT_RETURN();
}

CASE(copies, one_file_is_sent_to_many_sockets_at_once,
     (weft_file file; struct connection ends[4]; pending tasks[4]; int i;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(create_sample_file(&self->file, "file", MIB));
    for (self->i = 0; self->i < 4; self->i++) {
        WEFT_AWAIT(open_connection(&self->ends[self->i]));
        START_ON(self->i % 2, weft_send_file(self->ends[self->i].ours, self->file, 0, WEFT_TO_END),
                 &self->tasks[self->i]);
    }
    for (self->i = 3; self->i >= 0; self->i--) {
        CHECK_AWAIT(receive_sample(self->ends[self->i].theirs, 0, MIB), MIB);
        CHECK_RESULT(&self->tasks[self->i], MIB);
    }
    WEFT_RETURN();
}

CASE(copies, closing_the_file_cancels_a_send_that_waits_for_room,
     (struct output output; pending task;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_output(&self->output, OUTPUT_SEND_FILE));
    START(put(&self->output), &self->task);
    CHECK_AWAIT(weft_io_ready(self->output.reader, WEFT_READABLE), WEFT_READABLE);
    WEFT_AWAIT(settle());
    CHECK_EQ(weft_close(self->output.file), 0);
    CHECK_RESULT(&self->task, -ECANCELED);
    CHECK_AWAIT(put(&self->output), -EBADF);
    CHECK_EQ(weft_io_close(self->output.io), 0);
    CHECK_AWAIT(drain(&self->output, 0, SIZE_MAX), self->output.sent);
    WEFT_RETURN();
}

CASE(copies, closing_any_handle_cancels_a_splice_that_waits_for_input,
     (struct input input; pending task; int i;))
{
    struct input *input = &self->input;

    WEFT_BEGIN;
    for (self->i = 0; self->i < 3; self->i++) {
        WEFT_AWAIT(open_input(input, INPUT_SPLICE));
        START(take(input), &self->task);
        CHECK_EQ(weft_io_close(self->i == 2 ? input->sink.ours.io : input->relay[self->i].io), 0);
        CHECK_RESULT(&self->task, -ECANCELED);
    }
    WEFT_RETURN();
}

CASE(copies, a_splice_that_waits_for_input_holds_its_pipe_and_its_sink,
     (struct input input; pending task; char byte;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_input(&self->input, INPUT_SPLICE));
    START(take(&self->input), &self->task);
    CHECK_AWAIT(weft_send(self->input.sink.ours, "x", 1), -EBUSY);
    CHECK_AWAIT(weft_pipe_read(self->input.relay[0], &self->byte, 1), -EBUSY);
    CHECK_AWAIT(weft_pipe_write(self->input.relay[1], "x", 1), -EBUSY);
    WEFT_AWAIT(feed(&self->input, 7));
    CHECK_RESULT(&self->task, 7);
    CHECK_AWAIT(weft_send(self->input.sink.ours, "x", 1), 1);
    WEFT_RETURN();
}

CASE(copies, a_splice_that_waits_for_room_holds_its_source_and_keeps_the_rest_in_its_pipe,
     (struct output output; pending task; char byte; ssize_t kept;))
{
    struct output *output = &self->output;

    WEFT_BEGIN;
    WEFT_AWAIT(open_output(output, OUTPUT_SPLICE));
    START(put(output), &self->task);
    CHECK_AWAIT(weft_io_ready(output->reader, WEFT_READABLE), WEFT_READABLE);
    WEFT_AWAIT(settle());
    CHECK_AWAIT(weft_recv(output->source.ours, &self->byte, 1), -EBUSY);
    weft_cancel(self->task);
    CHECK_RESULT(&self->task, -ECANCELED);
    CHECK_EQ(weft_close(output->relay[1]), 0);
    WEFT_AWAIT(self->kept, read_sample(output->relay[0], output->sent, SIZE_MAX));
    CHECK(self->kept >= 0 && self->kept <= 64 * 1024);
    CHECK_AWAIT(receive_sample(output->source.ours, output->sent + (size_t)self->kept, 100), 100);
    WEFT_RETURN();
}

CASE(copies, a_splice_stops_at_its_size_or_at_the_end_of_its_source,
     (struct connection from, to; weft_pipe relay[2]; size_t progress;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->from));
    WEFT_AWAIT(open_connection(&self->to));
    CHECK_EQ(weft_pipe_create(&self->relay[0], &self->relay[1]), 0);
    CHECK_AWAIT(send_sample(self->from.theirs, 0, 1000), 1000);
    CHECK_EQ(weft_close(self->from.theirs), 0);
    CHECK_AWAIT(weft_splice(self->from.ours, self->to.ours, self->relay, 300), 300);
    CHECK_AWAIT(receive_sample(self->to.theirs, 0, 300), 300);
    CHECK_AWAIT(receive_sample(self->from.ours, 300, 100), 100);
    self->progress = 0;
    CHECK_AWAIT(weft_splice(self->from.ours, self->to.ours, self->relay, 601, &self->progress),
                -ENODATA);
    CHECK_EQ(self->progress, 600);
    CHECK_AWAIT(weft_splice(self->from.ours, self->to.ours, self->relay, WEFT_TO_END), 0);
    CHECK_AWAIT(receive_sample(self->to.theirs, 400, 600), 600);
    WEFT_RETURN();
}

CASE(copies, a_splice_refuses_the_ends_of_two_pipes,
     (struct connection ends; weft_pipe relay[2], other;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_EQ(weft_pipe_create(&self->relay[0], &self->other), 0);
    CHECK_EQ(weft_pipe_create(&self->other, &self->relay[1]), 0);
    CHECK_AWAIT(send_sample(self->ends.theirs, 0, 1), 1);
    CHECK_AWAIT(weft_splice(self->ends.ours, self->ends.ours, self->relay, 1), -EINVAL);
    CHECK_AWAIT(receive_sample(self->ends.ours, 0, 1), 1);
    WEFT_RETURN();
}

CASE(copies, a_splice_can_echo_a_connection_to_itself,
     (struct connection ends; weft_pipe relay[2]; pending echo, writer;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    CHECK_EQ(weft_pipe_create(&self->relay[0], &self->relay[1]), 0);
    START_ON(1, weft_splice(self->ends.ours, self->ends.ours, self->relay, WEFT_TO_END),
             &self->echo);
    START(send_sample(self->ends.theirs, 0, 4 * MIB), &self->writer);
    CHECK_AWAIT(receive_sample(self->ends.theirs, 0, 4 * MIB), 4 * MIB);
    CHECK_RESULT(&self->writer, 4 * MIB);
    CHECK_EQ(weft_socket_shutdown(self->ends.theirs, SHUT_WR), 0);
    CHECK_RESULT(&self->echo, 4 * MIB);
    WEFT_RETURN();
}
