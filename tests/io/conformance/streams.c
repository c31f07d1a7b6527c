/* Waiting for a stream's peer to hang up, and copying a part of a stream. */
#include "io/conformance/steps.h"

#include <string.h>

enum transport {
    OVER_TCP,
    OVER_UNIX,
    OVER_PIPE,
    IN_MEMORY
};

/* `theirs` writes to `ours`. */
struct link {
    weft_stream ours, theirs;
};

WEFT_ASYNC(void, open_link, ((struct link *, link), (enum transport, transport)),
           (struct connection sockets;))
{
    struct link *link = self->link;

    WEFT_BEGIN;
    if (self->transport == IN_MEMORY) {
        CHECK_EQ(weft_stream_pair(&link->ours, &link->theirs, 4 * KIB), 0);
    } else if (self->transport == OVER_PIPE) {
        weft_pipe reader, writer;

        CHECK_EQ(weft_pipe_create(&reader, &writer), 0);
        weft_stream_init(&link->ours, reader);
        weft_stream_init(&link->theirs, writer);
    } else {
        if (self->transport == OVER_TCP)
            WEFT_AWAIT(open_connection(&self->sockets));
        else
            CHECK_EQ(weft_socket_pair(&self->sockets.ours, &self->sockets.theirs), 0);
        weft_stream_init(&link->ours, self->sockets.ours);
        weft_stream_init(&link->theirs, self->sockets.theirs);
    }
    WEFT_RETURN();
}

static void close_link(struct link *link)
{
    CHECK(weft_stream_close(&link->ours) != -EBUSY && weft_stream_close(&link->theirs) != -EBUSY);
}

WEFT_ASYNC(ssize_t, watch, ((weft_stream *, stream)), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_stream_hung_up(self->stream));
    WEFT_RETURN(0);
}

#define ON_EACH_TRANSPORT(rule)                     \
    RUN_AS_CASE(tcp_stream, rule, rule(OVER_TCP))   \
    RUN_AS_CASE(unix_stream, rule, rule(OVER_UNIX)) \
    RUN_AS_CASE(pipe_stream, rule, rule(OVER_PIPE)) \
    RUN_AS_CASE(stream_pair, rule, rule(IN_MEMORY))

WEFT_ASYNC(void, a_hang_up_is_seen_behind_unread_input, ((enum transport, transport)),
           (struct link link; pending watcher; weft_bytes bytes; int closes;))
{
    struct link *link = &self->link;

    WEFT_BEGIN;
    for (self->closes = 0; self->closes < 2; self->closes++) {
        WEFT_AWAIT(open_link(link, self->transport));
        CHECK_AWAIT(weft_stream_write(&link->theirs, "one", 3), 3);
        CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_stream_hung_up(&link->ours)), -ETIMEDOUT);
        START(watch(&link->ours), &self->watcher);
        CHECK_AWAIT(weft_stream_hung_up(&link->ours), -EBUSY);
        CHECK_EQ(weft_stream_close(&link->ours), -EBUSY);
        CHECK_AWAIT(weft_stream_write(&link->theirs, "two", 3), 3);
        if (self->closes)
            CHECK_EQ(weft_stream_close(&link->theirs), 0);
        else
            CHECK_AWAIT(weft_stream_shutdown(&link->theirs), 0);
        CHECK_RESULT(&self->watcher, 0);
        CHECK_AWAIT(weft_stream_read_to_end(&link->ours, &self->bytes, 6), 6);
        CHECK(strcmp(self->bytes.data, "onetwo") == 0);
        CHECK_AWAIT(weft_stream_hung_up(&link->ours), 0);
        close_link(link);
    }
    WEFT_RETURN();
}
ON_EACH_TRANSPORT(a_hang_up_is_seen_behind_unread_input)

/* The bits of `order` say who waits first, and on which worker the reader is. */
WEFT_ASYNC(void, a_watcher_and_a_reader_each_get_their_events, ((enum transport, transport)),
           (struct link link; pending watcher, reader; int order, round; char byte;))
{
    struct link *link = &self->link;

    WEFT_BEGIN;
    for (self->order = 0; self->order < 4; self->order++) {
        WEFT_AWAIT(open_link(link, self->transport));
        if (self->order % 2)
            START(watch(&link->ours), &self->watcher);
        for (self->round = 0; self->round < 4; self->round++) {
            START_ON(self->order / 2, weft_stream_read(&link->ours, &self->byte, 1), &self->reader);
            WEFT_AWAIT(settle());
            if (self->round == 0 && self->order % 2 == 0)
                START(watch(&link->ours), &self->watcher);
            if (self->round < 3)
                CHECK_AWAIT(weft_stream_write(&link->theirs, "x", 1), 1);
            else
                CHECK_AWAIT(weft_stream_shutdown(&link->theirs), 0);
            CHECK_RESULT(&self->reader, self->round < 3);
        }
        CHECK_RESULT(&self->watcher, 0);
        close_link(link);
    }
    WEFT_RETURN();
}
ON_EACH_TRANSPORT(a_watcher_and_a_reader_each_get_their_events)

WEFT_ASYNC(void, a_writer_sees_its_reader_leave, ((enum transport, transport)),
           (struct link link; pending watcher;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_link(&self->link, self->transport));
    /* Over TCP, the unread byte turns the close into a reset. */
    CHECK_AWAIT(weft_stream_write(&self->link.theirs, "x", 1), 1);
    START(watch(&self->link.theirs), &self->watcher);
    weft_cancel(self->watcher);
    CHECK_RESULT(&self->watcher, -ECANCELED);
    START(watch(&self->link.theirs), &self->watcher);
    CHECK_EQ(weft_stream_close(&self->link.ours), 0);
    CHECK_RESULT(&self->watcher, 0);
    close_link(&self->link);
    WEFT_RETURN();
}
ON_EACH_TRANSPORT(a_writer_sees_its_reader_leave)

CASE(streams, a_watch_ends_with_its_handle_and_needs_a_peer,
     (struct link link; pending watcher; weft_file file;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_link(&self->link, OVER_TCP));
    START(watch(&self->link.ours), &self->watcher);
    CHECK_EQ(weft_close(self->link.ours), 0);
    CHECK_RESULT(&self->watcher, -ECANCELED);
    CHECK_AWAIT(weft_stream_hung_up(&self->link.ours), -EBADF);
    close_link(&self->link);
    CHECK_AWAIT(weft_stream_hung_up(&self->link.ours), -EBADF);
    WEFT_AWAIT(create_sample_file(&self->file, "file", 1));
    weft_stream_init(&self->link.ours, self->file);
    CHECK_AWAIT(weft_stream_hung_up(&self->link.ours), -ENOTSUP);
    close_link(&self->link);
    WEFT_RETURN();
}

WEFT_ASYNC(void, a_limited_copy_stops_at_its_limit_and_leaves_the_rest,
           ((enum transport, transport)), (struct link in, out; weft_bytes bytes; uint64_t copied;))
{
    weft_stream *from = &self->in.ours, *to = &self->out.theirs;

    WEFT_BEGIN;
    WEFT_AWAIT(open_link(&self->in, self->transport));
    WEFT_AWAIT(open_link(&self->out, self->transport));
    CHECK_AWAIT(weft_stream_copy_up_to(from, to, UINT64_MAX), -EINVAL);
    CHECK_AWAIT(weft_stream_copy_up_to(from, to, 0), 0);
    CHECK_AWAIT(weft_stream_write(&self->in.theirs, "abc-de", 6), 6);
    CHECK_EQ(weft_stream_queue(to, ">", 1), 1);
    CHECK_AWAIT(weft_stream_copy_up_to(from, to, 3), 3);
    CHECK_AWAIT(weft_stream_read_exact(from, &self->bytes, 1, 1), 1);
    /* It must not wait for a byte past the limit. */
    CHECK_AWAIT(weft_stream_copy_up_to(from, to, 2), 2);
    CHECK_AWAIT(weft_stream_write(&self->in.theirs, "f", 1), 1);
    CHECK_AWAIT(weft_stream_peek(from, &self->bytes, 1), 1);
    self->copied = 0;
    CHECK_AWAIT(
        weft_stream_copy_up_to(from, to, 9, .idle_timeout = WEFT_MS(1), .forward = &self->copied),
        -ETIMEDOUT);
    CHECK_AWAIT(weft_stream_write(&self->in.theirs, "g", 1), 1);
    CHECK_AWAIT(weft_stream_shutdown(&self->in.theirs), 0);
    CHECK_AWAIT(weft_stream_copy_up_to(from, to, 9 - self->copied), 2 - self->copied);
    CHECK_AWAIT(weft_stream_read_exact(&self->out.ours, &self->bytes, 8, 8), 8);
    CHECK(memcmp(self->bytes.data, ">abcdefg", 8) == 0);
    close_link(&self->in);
    close_link(&self->out);
    WEFT_RETURN();
}
ON_EACH_TRANSPORT(a_limited_copy_stops_at_its_limit_and_leaves_the_rest)
