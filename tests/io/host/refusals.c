/* When the system refuses something, the error reaches the caller, and a later call can succeed. */
#include "io/host/host.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Sets a soft limit, and gives the one that it replaced. */
static rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit limit;

    CHECK_EQ(getrlimit(resource, &limit), 0);

    rlim_t before = limit.rlim_cur;
    limit.rlim_cur = value;
    CHECK_EQ(setrlimit(resource, &limit), 0);
    return before;
}

WEFT_ASYNC(ssize_t, make_file_calls,
           ((weft_file, file), (weft_socket, socket), (int, allowed_error)),
           (ssize_t results[7]; char byte; struct stat status; weft_file opened;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->results[0], weft_file_sync(self->file));
    WEFT_AWAIT(self->results[1], weft_file_sync_data(self->file));
    WEFT_AWAIT(self->results[2], weft_file_write(self->file, "x", 1, 0));
    WEFT_AWAIT(self->results[3], weft_file_read(self->file, &self->byte, 1, 0));
    WEFT_AWAIT(self->results[4], weft_file_stat(self->file, &self->status));
    WEFT_AWAIT(self->results[5], weft_file_open(&self->opened, "/dev/null", O_RDONLY));
    WEFT_AWAIT(self->results[6], weft_send_file(self->socket, self->file, 0, WEFT_TO_END));
    for (int i = 0; i < 7; i++) {
        if (self->results[i] < 0)
            CHECK_EQ(self->results[i], self->allowed_error);
    }
    WEFT_RETURN(0);
}

/* The limit also stops the threads that a ring starts. It does not bind root, and a process cannot
 * become root again, so this runs in a child. */
Test(refusals, file_calls_end_when_no_thread_can_start, CHILD_STARTS_THREADS)
{
    int descriptor = open_scratch_file(0);
    pid_t child = fork_child();

    if (child == 0) {
        weft_file file;

        /* A system that has no such user leaves the child as root, where every call succeeds. */
        if (geteuid() == 0 && setuid(65534) == 0)
            CHECK_EQ(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);

        weft_runtime *runtime = START_RUNTIME(.workers = 1);
        struct visit visit = open_visit(runtime);
        CHECK_EQ(weft_file_adopt(&file, descriptor), 0);

        rlim_t usual = set_limit(RLIMIT_NPROC, 1);
        CHECK_EQ(CALL_ON(runtime, 0, make_file_calls(file, visit.ours, -EAGAIN)), 0);
        set_limit(RLIMIT_NPROC, usual);
        CHECK_EQ(CALL_ON(runtime, 0, make_file_calls(file, visit.ours, 0)), 0);
        _exit(0);
    }
    check_child(child);
}

Test(refusals, a_connection_stays_in_the_kernel_while_there_is_no_descriptor_for_it)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_address address;
    weft_socket listener = open_listener(&address), peer;
    int client = socket(AF_INET, SOCK_STREAM, 0);
    pending acceptors[] = {BEGIN_ON(runtime, 0, accept_and_close(listener)),
                           BEGIN_ON(runtime, 0, accept_and_close(listener))};

    settle_worker(runtime, 0);

    /* Each waiter hears of it, since the first to fail leaves the connection where it was. */
    rlim_t usual = set_limit(RLIMIT_NOFILE, 3);
    CHECK_EQ(connect(client, &address.any, address.length), 0);
    CHECK_EQ(finish(acceptors[0]), -EMFILE);
    CHECK_EQ(finish(acceptors[1]), -EMFILE);
    set_limit(RLIMIT_NOFILE, usual);
    CHECK_EQ(CALL_ON(runtime, 0, accept_into(listener, &peer)), 0);
    CHECK_EQ(write(client, "x", 1), 1);
    CHECK_EQ(CALL_ON(runtime, 0, receive_and_drop(peer)), 1);
    stop_runtime(runtime);
}

Test(refusals, a_write_to_a_full_device_fails)
{
    int descriptor = open("/dev/full", O_WRONLY | O_CLOEXEC);
    weft_file file;
    weft_pipe pipe;

    if (descriptor < 0)
        cr_skip_test("this machine has no /dev/full");

    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    CHECK_EQ(weft_pipe_open(&pipe, descriptor), 0);
    CHECK_EQ(weft_file_adopt(&file, descriptor), 0);
    CHECK_EQ(CALL_ON(runtime, 0, weft_file_write(file, "x", 1, 0)), -ENOSPC);
    CHECK_EQ(CALL_ON(runtime, 0, weft_pipe_write(pipe, "x", 1)), -ENOSPC);
    stop_runtime(runtime);
}

Test(refusals, a_write_past_the_size_limit_says_how_far_it_got)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    char *data = new_sample(2 * MIB);
    size_t progress = 0;
    weft_file file;

    CHECK_EQ(weft_file_adopt(&file, open_scratch_file(0)), 0);
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);

    rlim_t usual = set_limit(RLIMIT_FSIZE, MIB + 5);
    ssize_t result = CALL_ON(runtime, 0, weft_file_write(file, data, 2 * MIB, 0, &progress));
    set_limit(RLIMIT_FSIZE, usual);
    CHECK_EQ(result, -EFBIG);
    CHECK_EQ(progress, MIB + 5);
    stop_runtime(runtime);
    free(data);
}

Test(refusals, an_accept_on_a_listener_that_was_shut_down_fails)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_address address;
    weft_socket listener = open_listener(&address);
    pending acceptors[] = {BEGIN_ON(runtime, 0, accept_and_close(listener)),
                           BEGIN_ON(runtime, 0, accept_and_close(listener))};

    settle_worker(runtime, 0);
    CHECK_EQ(weft_socket_shutdown(listener, SHUT_RD), 0);
    CHECK_EQ(finish(acceptors[0]), -EINVAL);
    CHECK_EQ(finish(acceptors[1]), -EINVAL);
    stop_runtime(runtime);
}
