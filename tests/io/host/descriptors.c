/* No call takes a standard descriptor that the host has closed, or the host's next message to
 * standard error would go into a connection. And every descriptor is close-on-exec. */
#include "io/host/host.h"

#include <signal.h>
#include <sys/eventfd.h>

enum {
    HIGHEST = 200,
};

static int saved[3];
static bool was_open[HIGHEST];

/* A failed check has nowhere to print until the descriptors are back, so none is made before. */
static void close_standard_descriptors(void)
{
    for (int i = 0; i < HIGHEST; i++)
        was_open[i] = fcntl(i, F_GETFD) >= 0;
    for (int i = 0; i < 3; i++)
        saved[i] = fcntl(i, F_DUPFD_CLOEXEC, HIGHEST);
    for (int i = 0; i < 3; i++)
        close(i);
}

static void check_new_descriptors(void)
{
    int taken = 0;

    for (int i = 0; i < 3; i++)
        taken += fcntl(i, F_GETFD) >= 0;
    for (int i = 0; i < 3; i++) {
        dup2(saved[i], i);
        close(saved[i]);
    }
    CHECK_EQ(taken, 0);
    for (int i = 3; i < HIGHEST; i++)
        CHECK(was_open[i] || fcntl(i, F_GETFD) != 0);
}

#define CHECK_KEEPS_OFF(step)                   \
    do {                                        \
        close_standard_descriptors();           \
        ssize_t outcome = (step);               \
        check_new_descriptors();                \
        CHECK_EQ(outcome < 0 ? outcome : 0, 0); \
    } while (0)

/* To judge a stall, the monitor opens a file or starts a spare. That takes a free standard number
 * for an instant, which could be the instant of a check. */
#define NO_STALLS .stall_threshold = WEFT_SECONDS(3600)

static weft_runtime *runtime;

static void start(void)
{
    runtime = START_RUNTIME(.workers = 1, .max_workers = 2, NO_STALLS);
    settle_worker(runtime, 0);
}

static void stop(void)
{
    stop_runtime(runtime);
}

/* A driver may make descriptors as late as a worker's first wait. */
WEFT_ASYNC(ssize_t, wait_briefly, (), (weft_socket ends[2];))
{
    WEFT_BEGIN;
    WEFT_RETURN_IF_ERROR(weft_socket_pair(&self->ends[0], &self->ends[1]));
    WEFT_AWAIT(weft_timeout(WEFT_MS(1), receive_and_drop(self->ends[0])));
    weft_close(self->ends[0]);
    WEFT_RETURN(weft_close(self->ends[1]));
}

static ssize_t create_and_use(weft_runtime_options options)
{
    ssize_t result = weft_runtime_create(&runtime, &options);

    if (result == 0)
        weft_block_on(runtime, wait_briefly(), &result);
    return result;
}

Test(descriptors, a_new_runtime_keeps_off_the_standard_ones)
{
    CHECK_KEEPS_OFF(create_and_use((weft_runtime_options){.workers = 1, NO_STALLS}));
    stop();
}

Test(descriptors, an_embedded_runtime_keeps_off_the_standard_ones)
{
    CHECK_KEEPS_OFF(create_and_use((weft_runtime_options){.on_caller_thread = true})
                        ?: weft_runtime_descriptor(runtime));
    stop();
}

Test(descriptors, a_new_worker_keeps_off_the_standard_ones)
{
    start();
    CHECK_KEEPS_OFF(weft_worker_add(runtime) < 0 ? -1 : CALL_ON(runtime, 1, wait_briefly()));
    stop();
}

Test(descriptors, new_sockets_keep_off_the_standard_ones)
{
    weft_address address = private_address();
    weft_socket first, second;

    CHECK_KEEPS_OFF(weft_listen(&first, &address));
    CHECK_KEEPS_OFF(weft_udp_open(&first, &address));
    CHECK_KEEPS_OFF(weft_socket_pair(&first, &second));
}

WEFT_ASYNC(ssize_t, connect_to, ((const weft_address *, address)), (weft_socket socket;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_connect(&self->socket, self->address));
    WEFT_RETURN(0);
}

Test(descriptors, connections_keep_off_the_standard_ones)
{
    weft_address address;
    weft_socket listener = open_listener(&address), peer;

    start();
    CHECK_KEEPS_OFF(CALL_ON(runtime, 0, connect_to(&address)));
    CHECK_KEEPS_OFF(CALL_ON(runtime, 0, accept_into(listener, &peer)));
    stop();
}

Test(descriptors, pipes_pollables_and_signals_keep_off_the_standard_ones)
{
    int counter = eventfd(0, 0), file = open_scratch_file(0), ends[2];
    weft_pipe reader, writer;
    weft_pollable pollable;
    weft_signals signals;

    CHECK_EQ(pipe(ends), 0);
    CHECK_KEEPS_OFF(weft_pipe_create(&reader, &writer));
    CHECK_KEEPS_OFF(weft_pipe_open(&reader, ends[0]));
    CHECK_KEEPS_OFF(weft_pipe_open(&reader, file));
    CHECK_KEEPS_OFF(weft_pipe_open(&reader, counter));
    CHECK_KEEPS_OFF(weft_pollable_open(&pollable, counter));
    CHECK_KEEPS_OFF(weft_signals_open(&signals, SIGUSR1));
}

WEFT_ASYNC(ssize_t, open_path, ((const char *, path)), (weft_file file;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_file_open(&self->file, self->path, O_RDONLY));
    WEFT_RETURN(0);
}

Test(descriptors, files_keep_off_the_standard_ones)
{
    start();
    CHECK_KEEPS_OFF(CALL_ON(runtime, 0, open_path("/proc/self/exe")));
    CHECK_KEEPS_OFF(CALL_ON(runtime, 0, open_path(".")));
    stop();
}

Test(descriptors, those_that_a_peer_passes_keep_off_the_standard_ones)
{
    int sent[] = {eventfd(0, 0), eventfd(0, 0)}, numbers[2];
    weft_descriptors received = {.numbers = numbers, .capacity = 2};
    weft_socket first, second;
    char byte;

    start();
    CHECK_EQ(weft_socket_pair(&first, &second), 0);
    CHECK_EQ(CALL_ON(runtime, 0, weft_send_descriptors(first, "x", 1, sent, 2)), 1);
    CHECK_KEEPS_OFF(CALL_ON(runtime, 0, weft_recv_descriptors(second, &byte, 1, &received)));
    CHECK_EQ(received.count, 2);
    CHECK(fcntl(numbers[0], F_GETFD) == FD_CLOEXEC && fcntl(numbers[1], F_GETFD) == FD_CLOEXEC);
    stop();
}

WEFT_ASYNC(ssize_t, start_cat, ((weft_process *, child)), ())
{
    static const char *const command[] = {"cat", NULL};

    WEFT_BEGIN;
    WEFT_TRY(weft_process_spawn(self->child, command, .input = WEFT_REDIRECT_PIPE,
                                .output = WEFT_REDIRECT_PIPE, .errors = WEFT_REDIRECT_DISCARD));
    WEFT_AWAIT(weft_timeout(WEFT_MS(1), weft_process_join(self->child)));
    WEFT_RETURN(0);
}

WEFT_ASYNC(ssize_t, talk_to_cat, ((weft_process *, child)), (unsigned char byte;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_pipe_write(self->child->input, "x", 1), 1);
    CHECK_AWAIT(weft_pipe_read(self->child->output, &self->byte, 1), 1);
    CHECK_AWAIT(weft_process_close(self->child), 0);
    WEFT_RETURN(self->byte);
}

Test(descriptors, a_child_process_keeps_off_the_standard_ones_and_gets_its_own)
{
    weft_process child;

    start();
    CHECK_KEEPS_OFF(CALL_ON(runtime, 0, start_cat(&child)));
    CHECK_EQ(CALL_ON(runtime, 0, talk_to_cat(&child)), 'x');
    stop();
}
