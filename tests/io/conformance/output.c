/* How each call that waits for room is set up, made and drained. */
#include "io/conformance/output.h"

#include <stdlib.h>

WEFT_ASYNC_DEFINE(void, open_output, ((struct output *, output), (enum output_call, call)),
                  (struct connection ends; weft_pipe reader, writer;))
{
    struct output *output = self->output;

    WEFT_BEGIN;
    *output = (struct output){.call = self->call};
    if (self->call == OUTPUT_PIPE_WRITE) {
        CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
        self->ends = (struct connection){{self->writer.io}, {self->reader.io}};
    } else {
        WEFT_AWAIT(open_connection(&self->ends));
    }
    output->io = self->ends.ours.io;
    output->reader = self->ends.theirs.io;
    if (self->call == OUTPUT_STREAM_WRITE)
        weft_stream_init(&output->stream, self->ends.ours);
    if (self->call == OUTPUT_SEND_FILE)
        WEFT_AWAIT(create_sample_file(&output->file, "output", OUTPUT_SIZE));
    if (self->call == OUTPUT_SPLICE) {
        CHECK_EQ(weft_pipe_create(&output->relay[0], &output->relay[1]), 0);
        WEFT_AWAIT(open_connection(&output->source));
        CHECK_EQ(weft_spawn(send_sample(output->source.theirs, 0, OUTPUT_SIZE), NULL), 0);
    }
    WEFT_RETURN();
}

WEFT_ASYNC(ssize_t, send_repeatedly,
           ((weft_socket, socket), (const char *, data), (size_t, size), (size_t *, sent)),
           (ssize_t length;))
{
    WEFT_BEGIN;
    while (*self->sent < self->size) {
        WEFT_TRY(self->length,
                 weft_send(self->socket, self->data + *self->sent, self->size - *self->sent));
        CHECK(self->length > 0);
        *self->sent += (size_t)self->length;
    }
    WEFT_RETURN((ssize_t)*self->sent);
}

WEFT_ASYNC_DEFINE(ssize_t, put, ((struct output *, output)),
                  (char *memory; size_t size, moved; ssize_t result; struct iovec parts[3];
                   weft_buffer * buffer;))
{
    struct output *output = self->output;
    weft_socket socket = {output->io};

    WEFT_BEGIN;
    self->size = OUTPUT_SIZE - output->sent;
    self->moved = 0;
    self->memory = new_sample(self->size);
    make_sample(self->memory, self->size, output->sent);
    if (output->call == OUTPUT_SEND) {
        WEFT_AWAIT(self->result, send_repeatedly(socket, self->memory, self->size, &self->moved));
    } else if (output->call == OUTPUT_SEND_ALL) {
        WEFT_AWAIT(self->result, weft_send_all(socket, self->memory, self->size, &self->moved));
    } else if (output->call == OUTPUT_SEND_VECTORED) {
        self->parts[0] = (struct iovec){self->memory, self->size / 3};
        self->parts[1] = (struct iovec){NULL, 0};
        self->parts[2] = (struct iovec){self->memory + self->size / 3, self->size - self->size / 3};
        WEFT_AWAIT(self->result, weft_send_vectored(socket, self->parts, 3, &self->moved));
    } else if (output->call == OUTPUT_SEND_ZERO_COPY) {
        CHECK_EQ(weft_buffer_acquire(&self->buffer, self->size), 0);
        make_sample(self->buffer->data, self->buffer->length = self->size, output->sent);
        WEFT_AWAIT(self->result, weft_send_zero_copy(socket, &self->buffer, &self->moved));
        CHECK(self->result < 0 || !self->buffer);
        weft_buffer_release(&self->buffer);
    } else if (output->call == OUTPUT_STREAM_WRITE) {
        WEFT_AWAIT(self->result,
                   weft_stream_write(&output->stream, self->memory, self->size, &self->moved));
    } else if (output->call == OUTPUT_SEND_FILE) {
        WEFT_AWAIT(self->result,
                   weft_send_file(socket, output->file, output->sent, self->size, &self->moved));
    } else if (output->call == OUTPUT_SPLICE) {
        WEFT_AWAIT(self->result, weft_splice(output->source.ours, socket, output->relay, self->size,
                                             &self->moved));
    } else {
        WEFT_AWAIT(self->result, weft_pipe_write((weft_pipe){output->io}, self->memory, self->size,
                                                 &self->moved));
    }
    free(self->memory);
    output->sent += self->moved;
    if (self->result < 0)
        WEFT_RETURN(self->result);
    CHECK_EQ(self->result, self->size);
    CHECK_EQ(self->moved, self->size);
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(ssize_t, drain, ((struct output *, output), (size_t, position), (size_t, limit)),
                  (ssize_t result;))
{
    weft_io reader = self->output->reader;

    WEFT_BEGIN;
    if (self->output->call == OUTPUT_PIPE_WRITE)
        WEFT_AWAIT(self->result, read_sample((weft_pipe){reader}, self->position, self->limit));
    else
        WEFT_AWAIT(self->result,
                   receive_sample((weft_socket){reader}, self->position, self->limit));
    WEFT_RETURN(self->result);
}
