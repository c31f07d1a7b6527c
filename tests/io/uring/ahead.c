/* Connections that are read ahead, and looking inside them without turning that off. */
#include "io/uring/ahead.h"

#include <netinet/tcp.h>
#include <sys/ioctl.h>

static int descriptors_before;

WEFT_ASYNC(void, connect_feed, ((struct feed *, feed), (bool *, can_read_ahead)),
           (weft_address address; weft_socket listener;))
{
    WEFT_BEGIN;
    *self->can_read_ahead =
        weft__own_backend()->has_rings &&
        weft__backend_has(weft__own_backend(), WEFT__BUFFER_RINGS | WEFT__MULTISHOT_RECEIVE);
    self->listener = listen_on_loopback(&self->address);
    CHECK_AWAIT(weft_connect(&self->feed->link.ours, &self->address), 0);
    CHECK_EQ(poll(&(struct pollfd){weft_descriptor(self->listener), POLLIN, 0}, 1, -1), 1);
    self->feed->link.theirs = accept(weft_descriptor(self->listener), NULL, NULL);
    CHECK_EQ(weft_close(self->listener), 0);
    CHECK_EQ(setsockopt(self->feed->link.theirs, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)),
             0);
    WEFT_RETURN();
}

struct feed add_feed(weft_runtime *runtime)
{
    struct feed feed = {.runtime = runtime};
    bool can_read_ahead;

    RUN_ON(runtime, connect_feed(&feed, &can_read_ahead));
    if (!can_read_ahead) {
        close_link(feed.link);
        stop_runtime(runtime);
        cr_skip_test("this back end does not read ahead");
    }
    /* A ring offers buffers only after its first receive. */
    for (int tries = 0; !is_request_running(&feed); tries++) {
        CHECK(tries < 1000);
        supply(&feed, 1);
        CHECK_RUN(feed, take(&feed), 1);
    }
    return feed;
}

struct feed start_feed(weft_runtime_options options)
{
    weft__messages_before_reading_ahead = 0;
    /* A preempted worker looks stuck, and a spare's new ring would not read ahead. */
    if (options.rescue == WEFT_SWITCH_DEFAULT)
        options.rescue = WEFT_SWITCH_OFF;
    descriptors_before = count_descriptors();
    return add_feed(start_runtime(options));
}

void stop_feed(struct feed *feed)
{
    close_link(feed->link);
    stop_runtime(feed->runtime);
    CHECK_EQ(count_descriptors(), descriptors_before);
}

void supply(struct feed *feed, size_t size)
{
    char data[1024];

    CHECK(size <= sizeof data);
    fill_pattern(data, size, feed->sent);
    feed->sent += size;
    CHECK_EQ(write(feed->link.theirs, data, size), size);
}

static struct weft__handle *record_of(const struct feed *feed)
{
    return weft__handle_at((uint32_t)feed->link.ours.io.id);
}

void supply_ahead(struct feed *feed, size_t size)
{
    uint32_t edges = weft__load(&record_of(feed)->edges, RELAXED);

    CHECK(is_request_running(feed));
    supply(feed, size);
    SPIN_UNTIL(weft__load(&record_of(feed)->edges, RELAXED) != edges);
    CHECK_EQ(bytes_in_kernel(feed), 0);
}

void consume(struct feed *feed, const char *data, ssize_t size)
{
    CHECK(size > 0);
    check_pattern(data, (size_t)size, feed->received);
    feed->received += (size_t)size;
}

bool is_request_running(const struct feed *feed)
{
    struct weft__handle *handle = weft__handle_lock(feed->link.ours.io);
    bool is_running = handle->users > 1;

    weft__unlock(&handle->lock);
    return is_running;
}

bool is_read_ahead(const struct feed *feed)
{
    return weft__load(&record_of(feed)->is_read_ahead, RELAXED);
}

bool has_sleeper(const struct feed *feed)
{
    struct weft__handle *handle = weft__handle_lock(feed->link.ours.io);
    bool has_one = weft__handle_has_sleeper(handle);

    weft__unlock(&handle->lock);
    return has_one;
}

size_t bytes_in_kernel(const struct feed *feed)
{
    int count;

    CHECK_EQ(ioctl(record_of(feed)->descriptor, FIONREAD, &count), 0);
    return (size_t)count;
}

WEFT_ASYNC_DEFINE(int, take, ((struct feed *, feed)), (weft_buffer * buffer; ssize_t length;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->length, weft_recv_pooled(self->feed->link.ours, &self->buffer));
    if (self->length > 0) {
        CHECK_EQ(self->buffer->length, self->length);
        consume(self->feed, self->buffer->data, self->length);
        weft_buffer_release(&self->buffer);
    }
    WEFT_RETURN((int)self->length);
}

WEFT_ASYNC_DEFINE(int, catch_up, ((struct feed *, feed)), (int length;))
{
    WEFT_BEGIN;
    while (self->feed->received < self->feed->sent) {
        WEFT_TRY(self->length, take(self->feed));
        CHECK(self->length > 0);
    }
    WEFT_RETURN(0);
}
