/* The steps that go through weft. */
#include "io/differential/slot.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void cut_in_two(struct iovec parts[2], char *data, size_t size)
{
    parts[0] = (struct iovec){data, size / 3};
    parts[1] = (struct iovec){data + size / 3, size - size / 3};
}

WEFT_ASYNC(struct result, accept_greeting, ((weft_socket, listener)),
           (weft_socket peer; int status;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->status, weft_accept(self->listener, &self->peer));
    if (self->status < 0)
        WEFT_RETURN(result_with_bytes(self->status, NULL));

    int copy = dup(weft_descriptor(self->peer));
    CHECK_EQ(weft_close(self->peer), 0);
    WEFT_RETURN(read_greeting(copy));
}

WEFT_ASYNC_DEFINE(struct result, read_inside,
                  ((enum kind, kind), (weft_io, io), (struct step, step)),
                  (char data[LARGEST]; struct iovec parts[2]; weft_buffer * buffer; ssize_t length;
                   weft_datagram datagram; struct result result;))
{
    weft_socket socket = {self->io};
    size_t size = self->step.size;
    unsigned variant = self->step.variant;

    WEFT_BEGIN;
    if (self->kind == LISTENER) {
        WEFT_AWAIT(self->result, accept_greeting(socket));
        WEFT_RETURN(self->result);
    }
    self->buffer = NULL;
    cut_in_two(self->parts, self->data, size);
    if (self->kind == PIPE_READER || self->kind == PIPE_WRITER) {
        WEFT_AWAIT(self->length, weft_pipe_read((weft_pipe){self->io}, self->data, size));
    } else if (self->kind == REGULAR_FILE && variant % 2) {
        WEFT_AWAIT(self->length,
                   weft_file_read((weft_file){self->io}, self->data, size, 9 * variant));
    } else if (self->kind == REGULAR_FILE) {
        WEFT_AWAIT(self->length,
                   weft_file_read_vectored((weft_file){self->io}, self->parts, 2, 9 * variant));
    } else if (self->kind == UDP && variant % 5 == 0) {
        WEFT_AWAIT(self->length, weft_recv_from(socket, self->data, size, NULL));
    } else if (self->kind == UDP && variant % 5 == 1) {
        self->datagram = (weft_datagram){.data = self->data, .capacity = size};
        WEFT_AWAIT(self->length, weft_recv_batch(socket, &self->datagram, 1));
        if (self->length == 1)
            self->length = (ssize_t)self->datagram.length;
    } else if (variant % 3 == 0) {
        WEFT_AWAIT(self->length, weft_recv(socket, self->data, size));
    } else if (variant % 3 == 1) {
        WEFT_AWAIT(self->length, weft_recv_vectored(socket, self->parts, 2));
    } else {
        WEFT_AWAIT(self->length, weft_recv_pooled(socket, &self->buffer));
    }
    self->result = result_with_bytes(self->length, self->buffer ? self->buffer->data : self->data);
    weft_buffer_release(&self->buffer);
    WEFT_RETURN(self->result);
}

WEFT_ASYNC(ssize_t, change_file, ((weft_file, file), (struct step, step), (char *, data)),
           (struct iovec parts[2]; ssize_t result;))
{
    unsigned variant = self->step.variant;

    WEFT_BEGIN;
    cut_in_two(self->parts, self->data, self->step.size);
    if (variant % 6 == 0)
        WEFT_AWAIT(self->result, weft_file_truncate(self->file, self->step.size));
    else if (variant % 30 == 1)
        WEFT_AWAIT(self->result, weft_file_sync_data(self->file));
    else if (variant % 2)
        WEFT_AWAIT(self->result,
                   weft_file_write(self->file, self->data, self->step.size, 9 * variant));
    else
        WEFT_AWAIT(self->result, weft_file_write_vectored(self->file, self->parts, 2, 9 * variant));
    WEFT_RETURN(self->result);
}

/* Writes the whole of `size` by one of the calls that report their progress. */
WEFT_ASYNC(ssize_t, write_whole,
           ((weft_io, io), (struct step, step), (char *, data), (size_t, size), (size_t *, sent)),
           (struct iovec parts[2]; weft_buffer * buffer; ssize_t result;))
{
    weft_socket socket = {self->io};

    WEFT_BEGIN;
    if (self->step.kind == PIPE_READER || self->step.kind == PIPE_WRITER) {
        WEFT_AWAIT(self->result,
                   weft_pipe_write((weft_pipe){self->io}, self->data, self->size, self->sent));
    } else if (self->step.variant % 3 == 0) {
        WEFT_AWAIT(self->result, weft_send_all(socket, self->data, self->size, self->sent));
    } else if (self->step.variant % 3 == 1) {
        cut_in_two(self->parts, self->data, self->size);
        WEFT_AWAIT(self->result, weft_send_vectored(socket, self->parts, 2, self->sent));
    } else {
        CHECK_EQ(weft_buffer_acquire(&self->buffer, self->size), 0);
        memcpy(self->buffer->data, self->data, self->buffer->length = self->size);
        WEFT_AWAIT(self->result, weft_send_zero_copy(socket, &self->buffer, self->sent));
        weft_buffer_release(&self->buffer);
    }
    WEFT_RETURN(self->result);
}

WEFT_ASYNC_DEFINE(struct result, act_inside, ((weft_io, io), (struct step, step)),
                  (char data[LARGEST]; size_t sent; ssize_t value;))
{
    static const int directions[] = {SHUT_WR, SHUT_RD, SHUT_RDWR};
    const struct step *step = &self->step;
    weft_socket socket = {self->io};

    WEFT_BEGIN;
    self->sent = 0;
    make_sample(self->data, step->size, step->variant);
    if (step->action == CLOSE)
        self->value = weft_io_close(self->io);
    else if (step->action == SHUT_DOWN)
        self->value = weft_socket_shutdown(socket, directions[step->variant % 3]);
    else if (step->action == ASK_READY)
        WEFT_AWAIT(self->value, weft_timeout(time_to_answer(step->kind),
                                             weft_io_ready(self->io, 1 + step->variant % 3)));
    else if (step->kind == REGULAR_FILE)
        WEFT_AWAIT(self->value, change_file((weft_file){self->io}, *step, self->data));
    else if (step->variant % 4 == 0 && step->kind != PIPE_READER && step->kind != PIPE_WRITER)
        WEFT_AWAIT(self->value, weft_timeout(0, weft_send(socket, self->data, step->size)));
    else
        WEFT_AWAIT(self->value, weft_timeout(0, write_whole(self->io, *step, self->data, step->size,
                                                            &self->sent)));
    WEFT_RETURN(((struct result){self->value, (uint32_t)self->sent}));
}

WEFT_ASYNC_DEFINE(struct result, flood, ((weft_io, io), (struct step, step), (size_t *, sent)),
                  (char *data; ssize_t value;))
{
    WEFT_BEGIN;
    self->data = new_sample(FLOOD_SIZE);
    WEFT_AWAIT(self->value, write_whole(self->io, self->step, self->data, FLOOD_SIZE, self->sent));
    free(self->data);
    WEFT_RETURN((struct result){.value = self->value});
}
