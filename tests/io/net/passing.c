/* Passing descriptors. */
#include "io/network.h"

#include <fcntl.h>

WEFT_ASYNC(void, pass_a_pipe, ((struct link, tcp)),
           (weft_socket first, second; int ends[2], got[2], before; char byte;
            weft_descriptors received;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_socket_pair(&self->first, &self->second), 0);
    CHECK_EQ(pipe(self->ends), 0);
    CHECK_AWAIT(weft_send_descriptors(self->first, "", 0, self->ends, 2), -EINVAL);
    CHECK_AWAIT(weft_send_descriptors(self->first, "x", 1, self->ends, 254), -EINVAL);
    CHECK_AWAIT(weft_send_descriptors(self->tcp.ours, "x", 1, self->ends, 2), -EAFNOSUPPORT);
    self->got[0] = -1;
    CHECK_AWAIT(weft_send_descriptors(self->first, "x", 1, self->got, 1), -EBADF);

    self->received = (weft_descriptors){.numbers = self->got, .capacity = 2};
    CHECK_AWAIT(
        weft_join_all(
            WEFT_BRANCH(NULL, weft_recv_descriptors(self->second, &self->byte, 1, &self->received)),
            WEFT_BRANCH(NULL, weft_send_descriptors(self->first, "d", 1, self->ends, 2))),
        0);
    CHECK(self->byte == 'd' && self->received.count == 2 && !self->received.is_truncated);
    CHECK(fcntl(self->got[0], F_GETFD) & FD_CLOEXEC);
    CHECK_EQ(write(self->got[1], "p", 1), 1);
    CHECK(read(self->ends[0], &self->byte, 1) == 1 && self->byte == 'p');

    self->before = count_descriptors();
    self->received.capacity = 1;
    CHECK_AWAIT(weft_send_descriptors(self->first, "e", 1, self->ends, 2), 1);
    CHECK_AWAIT(weft_recv_descriptors(self->second, &self->byte, 1, &self->received), 1);
    CHECK(self->received.count == 1 && self->received.is_truncated);
    CHECK_EQ(count_descriptors(), self->before + 1);
    WEFT_RETURN();
}

Test(passing, descriptors_travel_with_bytes_and_those_without_room_are_closed)
{
    RUN(pass_a_pipe(open_tcp_link()), .on_caller_thread = true);
}
