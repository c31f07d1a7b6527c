/* No transfer, however large, keeps its worker from firing timers.
 *
 * Elapsed time would depend on the machine's load, so these tests compare processor time: the most
 * that the worker spent between two ticks of a timer, against what the whole process spent on the
 * transfer. They are about equal if the worker makes the transfer in one piece. */
#include "io/host/host.h"

#include <sys/mman.h>
#include <time.h>

#define SIZE (128 * MIB)

static weft_time processor_time(clockid_t clock)
{
    struct timespec used;

    CHECK_EQ(clock_gettime(clock, &used), 0);
    return WEFT_SECONDS(used.tv_sec) + used.tv_nsec;
}

/* Ticks until it is cancelled, and gives the longest gap. */
WEFT_ASYNC(ssize_t, tick, (), (weft_time last, longest; int status;))
{
    WEFT_BEGIN;
    self->longest = 0;
    do {
        self->last = processor_time(CLOCK_THREAD_CPUTIME_ID);
        WEFT_AWAIT(self->status, weft_sleep(WEFT_US(500)));

        weft_time gap = processor_time(CLOCK_THREAD_CPUTIME_ID) - self->last;
        self->longest = gap > self->longest ? gap : self->longest;
    } while (self->status == 0);
    WEFT_RETURN(self->longest / WEFT_US(1));
}

struct watch {
    weft_runtime *runtime;
    pending ticker;
    weft_time began;
};

static struct watch start_watch(void)
{
    struct watch watch = {.runtime = START_RUNTIME(.workers = 1, .rescue = WEFT_SWITCH_OFF)};

    watch.ticker = BEGIN_ON(watch.runtime, 0, tick());
    settle_worker(watch.runtime, 0);
    watch.began = processor_time(CLOCK_PROCESS_CPUTIME_ID);
    return watch;
}

static void check_longest_gap(struct watch watch, weft_time limit)
{
    settle_worker(watch.runtime, 0);
    weft_cancel(watch.ticker);

    ssize_t longest_gap_in_microseconds = finish(watch.ticker);
    CHECK_AT_MOST(longest_gap_in_microseconds, limit / WEFT_US(1));
    stop_runtime(watch.runtime);
}

#define CHECK_TIMERS_GO_ON(call, expected)                                                      \
    do {                                                                                        \
        struct watch watch = start_watch();                                                     \
                                                                                                \
        CHECK_EQ(CALL_ON(watch.runtime, 0, call), expected);                                    \
        check_longest_gap(watch, (processor_time(CLOCK_PROCESS_CPUTIME_ID) - watch.began) / 4); \
    } while (0)

/* Small pages make the first touch of this memory a large part of a transfer's cost. */
static char *map_memory(void)
{
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(memory != MAP_FAILED);
    madvise(memory, SIZE, MADV_NOHUGEPAGE);
    return memory;
}

static int fill(int descriptor)
{
    static char piece[MIB];

    for (size_t done = 0; done < SIZE; done += MIB)
        CHECK_EQ(pwrite(descriptor, piece, MIB, (off_t)done), MIB);
    return descriptor;
}

static weft_file adopt(int descriptor)
{
    weft_file file;

    CHECK_EQ(weft_file_adopt(&file, descriptor), 0);
    return file;
}

static void check_read(int descriptor)
{
    CHECK_TIMERS_GO_ON(weft_file_read(adopt(descriptor), map_memory(), SIZE, 0), SIZE);
}

static void check_write(int descriptor)
{
    CHECK_TIMERS_GO_ON(weft_file_write(adopt(descriptor), map_memory(), SIZE, 0), SIZE);
}

Test(long_transfers, a_read_of_a_cached_file_lets_timers_fire)
{
    check_read(fill(open_scratch_file(0)));
}

Test(long_transfers, a_read_of_a_file_in_memory_lets_timers_fire)
{
    check_read(fill(memfd_create("read", MFD_CLOEXEC)));
}

Test(long_transfers, a_read_of_an_endless_device_lets_timers_fire)
{
    check_read(open("/dev/zero", O_RDONLY | O_CLOEXEC));
}

Test(long_transfers, a_write_to_a_file_lets_timers_fire)
{
    check_write(open_scratch_file(0));
}

Test(long_transfers, a_write_to_a_file_in_memory_lets_timers_fire)
{
    check_write(memfd_create("written", MFD_CLOEXEC));
}

Test(long_transfers, a_read_into_many_small_parts_lets_timers_fire)
{
    weft_file file = adopt(fill(open_scratch_file(0)));
    char *memory = map_memory();
    struct iovec parts[1024];

    for (size_t i = 0; i < 1024; i++)
        parts[i] = (struct iovec){memory + i * (SIZE / 1024), SIZE / 1024};
    CHECK_TIMERS_GO_ON(weft_file_read_vectored(file, parts, 1024, 0), SIZE);
}

WEFT_ASYNC(ssize_t, read_in_order, ((weft_pipe, pipe), (char *, memory)),
           (size_t done; ssize_t length;))
{
    WEFT_BEGIN;
    for (self->done = 0; self->done < SIZE; self->done += (size_t)self->length) {
        WEFT_TRY(self->length,
                 weft_pipe_read(self->pipe, self->memory + self->done, SIZE - self->done));
        CHECK(self->length > 0);
    }
    WEFT_RETURN(SIZE);
}

static void check_read_in_order(int descriptor)
{
    weft_pipe pipe;

    CHECK_EQ(weft_pipe_open(&pipe, descriptor), 0);
    CHECK_TIMERS_GO_ON(read_in_order(pipe, map_memory()), SIZE);
}

Test(long_transfers, a_read_of_a_file_as_standard_input_lets_timers_fire)
{
    check_read_in_order(fill(open_scratch_file(0)));
}

Test(long_transfers, a_read_of_an_endless_device_as_standard_input_lets_timers_fire)
{
    check_read_in_order(open("/dev/zero", O_RDONLY | O_CLOEXEC));
}

/* A pair with room for a whole transfer never makes its sender wait, like a very fast peer. */
static struct visit open_roomy_pair(void)
{
    struct visit visit;
    int ends[2], room = 2 * SIZE;

    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    for (int i = 0; i < 2; i++) {
        if (setsockopt(ends[i], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof room) < 0)
            cr_skip_test("a large socket buffer needs CAP_NET_ADMIN");
    }
    CHECK_EQ(weft_socket_adopt(&visit.ours, ends[0]), 0);
    visit.theirs = ends[1];
    return visit;
}

Test(long_transfers, a_send_that_never_has_to_wait_lets_timers_fire)
{
    struct visit visit = open_roomy_pair();

    CHECK_TIMERS_GO_ON(weft_send_all(visit.ours, map_memory(), SIZE), SIZE);
}

Test(long_transfers, a_vectored_send_that_never_has_to_wait_lets_timers_fire)
{
    struct visit visit = open_roomy_pair();
    struct iovec part = {map_memory(), SIZE};

    CHECK_TIMERS_GO_ON(weft_send_vectored(visit.ours, &part, 1), SIZE);
}

WEFT_ASYNC(ssize_t, receive_all, ((weft_socket, socket), (char *, memory), (bool, is_vectored)),
           (struct iovec rest; ssize_t length;))
{
    WEFT_BEGIN;
    self->rest = (struct iovec){self->memory, SIZE};
    while (self->rest.iov_len > 0) {
        if (self->is_vectored)
            WEFT_TRY(self->length, weft_recv_vectored(self->socket, &self->rest, 1));
        else
            WEFT_TRY(self->length,
                     weft_recv(self->socket, self->rest.iov_base, self->rest.iov_len));
        CHECK(self->length > 0);
        self->rest.iov_base = (char *)self->rest.iov_base + self->length;
        self->rest.iov_len -= (size_t)self->length;
    }
    WEFT_RETURN(SIZE);
}

static void check_receive(bool is_vectored)
{
    struct visit visit = open_roomy_pair();
    char *memory = map_memory();

    CHECK_EQ(send(visit.theirs, memory, SIZE, 0), SIZE);
    CHECK_TIMERS_GO_ON(receive_all(visit.ours, memory, is_vectored), SIZE);
}

Test(long_transfers, a_receive_of_a_large_backlog_lets_timers_fire)
{
    check_receive(false);
}

Test(long_transfers, a_vectored_receive_of_a_large_backlog_lets_timers_fire)
{
    check_receive(true);
}

/* The last close of a file without a name frees all of its pages. Nothing shows when weft has done
 * that, so the cost comes from closing a twin directly. */
Test(long_transfers, the_last_close_of_a_large_file_lets_timers_fire)
{
    int twin = fill(memfd_create("twin", MFD_CLOEXEC));
    weft_file file = adopt(fill(memfd_create("closed", MFD_CLOEXEC)));
    weft_time began = processor_time(CLOCK_THREAD_CPUTIME_ID);

    close(twin);

    weft_time cost = processor_time(CLOCK_THREAD_CPUTIME_ID) - began;
    struct watch watch = start_watch();
    CHECK_EQ(CALL_ON(watch.runtime, 0, close_handle(file.io)), 0);
    check_longest_gap(watch, cost / 2);
}
