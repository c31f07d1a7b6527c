/* How each call that waits for input is set up, fed and made. */
#include "io/conformance/input.h"

WEFT_ASYNC_DEFINE(void, open_input, ((struct input *, input), (enum input_call, call)),
                  (struct connection ends; weft_pipe reader, writer; weft_address feeder_address;))
{
    struct input *input = self->input;

    WEFT_BEGIN;
    *input = (struct input){.call = self->call};
    self->ends = (struct connection){0};
    if (self->call == INPUT_PIPE_READ) {
        CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
        self->ends = (struct connection){{self->reader.io}, {self->writer.io}};
    } else if (self->call == INPUT_RECV_DESCRIPTORS) {
        CHECK_EQ(weft_socket_pair(&self->ends.ours, &self->ends.theirs), 0);
    } else if (self->call == INPUT_ACCEPT) {
        self->ends.ours = open_listener(&input->address);
    } else if (self->call > INPUT_ACCEPT) {
        self->ends.ours = open_udp(&input->address);
        self->ends.theirs = open_udp(&self->feeder_address);
        CHECK_EQ(weft_udp_connect(self->ends.theirs, &input->address), 0);
        if (self->call == INPUT_RECV_DATAGRAM)
            CHECK_EQ(weft_udp_connect(self->ends.ours, &self->feeder_address), 0);
    } else {
        WEFT_AWAIT(open_connection(&self->ends));
    }
    input->io = self->ends.ours.io;
    input->feeder = self->ends.theirs.io;
    if (self->call == INPUT_STREAM_READ)
        weft_stream_init(&input->stream, self->ends.ours);
    if (self->call == INPUT_SPLICE) {
        CHECK_EQ(weft_pipe_create(&input->relay[0], &input->relay[1]), 0);
        WEFT_AWAIT(open_connection(&input->sink));
    }
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(void, feed, ((struct input *, input), (unsigned char, number)),
                  (weft_socket client;))
{
    struct input *input = self->input;

    WEFT_BEGIN;
    if (input->call == INPUT_ACCEPT) {
        CHECK_AWAIT(weft_connect(&self->client, &input->address), 0);
        CHECK_AWAIT(weft_send(self->client, &self->number, 1), 1);
        CHECK_EQ(weft_close(self->client), 0);
    } else if (input->call == INPUT_PIPE_READ) {
        CHECK_AWAIT(weft_pipe_write((weft_pipe){input->feeder}, &self->number, 1), 1);
    } else {
        CHECK_AWAIT(weft_send((weft_socket){input->feeder}, &self->number, 1), 1);
    }
    WEFT_RETURN();
}

/* The call under test has succeeded by now, so its cancellation must not reach this read. */
WEFT_ASYNC(void, collect, ((weft_socket, socket), (unsigned char *, number)), ())
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_shield(weft_recv(self->socket, self->number, 1)), 1);
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(ssize_t, take, ((struct input *, input)),
                  (unsigned char number; ssize_t count; weft_buffer * buffer; struct iovec part;
                   weft_descriptors passed; weft_datagram datagram; weft_socket peer;))
{
    struct input *input = self->input;
    weft_socket socket = {input->io};

    WEFT_BEGIN;
    self->count = 1;
    if (input->call == INPUT_RECV || input->call == INPUT_RECV_DATAGRAM) {
        WEFT_TRY(self->count, weft_recv(socket, &self->number, 1));
    } else if (input->call == INPUT_RECV_POOLED) {
        WEFT_TRY(self->count, weft_recv_pooled(socket, &self->buffer));
        CHECK_EQ(self->count, 1);
        self->number = (unsigned char)self->buffer->data[0];
        weft_buffer_release(&self->buffer);
    } else if (input->call == INPUT_RECV_VECTORED) {
        self->part = (struct iovec){&self->number, 1};
        WEFT_TRY(self->count, weft_recv_vectored(socket, &self->part, 1));
    } else if (input->call == INPUT_RECV_DESCRIPTORS) {
        self->passed = (weft_descriptors){0};
        WEFT_TRY(self->count, weft_recv_descriptors(socket, &self->number, 1, &self->passed));
    } else if (input->call == INPUT_STREAM_READ) {
        WEFT_TRY(self->count, weft_stream_read(&input->stream, &self->number, 1));
    } else if (input->call == INPUT_SPLICE) {
        WEFT_TRY(self->count, weft_splice(socket, input->sink.ours, input->relay, 1));
        WEFT_AWAIT(collect(input->sink.theirs, &self->number));
    } else if (input->call == INPUT_PIPE_READ) {
        WEFT_TRY(self->count, weft_pipe_read((weft_pipe){input->io}, &self->number, 1));
    } else if (input->call == INPUT_ACCEPT) {
        WEFT_TRY(weft_accept(socket, &self->peer));
        WEFT_AWAIT(collect(self->peer, &self->number));
        CHECK_EQ(weft_close(self->peer), 0);
    } else if (input->call == INPUT_RECV_FROM) {
        WEFT_TRY(self->count, weft_recv_from(socket, &self->number, 1, NULL));
    } else {
        self->datagram = (weft_datagram){.data = &self->number, .capacity = 1};
        WEFT_TRY(self->count, weft_recv_batch(socket, &self->datagram, 1));
    }
    CHECK_EQ(self->count, 1);
    WEFT_RETURN(self->number);
}
