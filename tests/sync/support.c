/* What the tests of channels, locks and events share. */
#include "sync/support.h"

int joined;

struct pipe open_pipe(size_t capacity)
{
    struct pipe pipe;

    CHECK_EQ(weft_channel_create(&pipe.sender, &pipe.receiver, capacity, .drop = drop_int), 0);
    return pipe;
}

void close_pipe(struct pipe *pipe)
{
    weft_channel_release(&pipe->sender);
    weft_channel_release(&pipe->receiver);
}

int try_take(WEFT_RECEIVER(int) receiver)
{
    int value, status = weft_channel_try_recv(receiver, &value);

    return status < 0 ? status : value;
}
