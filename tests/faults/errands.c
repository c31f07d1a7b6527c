/* The errands. */
#include "faults/errands.h"

#include "base/memory/source.h"
#include "faults/scenarios/connections.h"
#include "faults/wrap.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/restart.h>

/* A runtime binds memory only where there are several nodes. */
static int bound_memory(void)
{
    struct weft__source source;

    weft__source_init(&source, &(weft_allocator){0}, 0);

    char *memory = weft__source_allocate(&source, 1, 1);
    if (memory) {
        *memory = 1;
        weft__source_release(&source, memory, 1);
    }
    weft__source_destroy(&source);
    return memory ? 0 : -ENOMEM;
}

static int named_zone(void)
{
    weft_address address;

    return weft_address_parse(&address, "[fe80::1%lo]:80");
}

static int first_handle(void)
{
    weft_socket ends[2];
    int status = weft_socket_pair(&ends[0], &ends[1]);

    if (status == 0)
        close_pair(ends);
    return status;
}

static bool are_standard_descriptors_closed(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        if (UNFAULTED(fcntl(descriptor, F_GETFD)) >= 0)
            return false;
    }
    return true;
}

WEFT_ASYNC(int, open_each_kind, (), (weft_socket ends[2]; weft_pipe pipe[2]; weft_file file;))
{
    WEFT_BEGIN;
    self->pipe[0] = self->pipe[1] = (weft_pipe){{0}};
    self->file = (weft_file){{0}};
    WEFT_TRY(connect_pair(self->ends, (struct script){0}));
    WEFT_DEFER {
        hang_up(self->ends[1]);
        hang_up(self->ends[0]);
        weft_close(self->pipe[0]);
        weft_close(self->pipe[1]);
        weft_close(self->file);
    }
    REQUIRE(weft_pipe_create(&self->pipe[0], &self->pipe[1]));
    WEFT_TRY(weft_file_open(&self->file, "/dev/null", O_RDONLY));
    /* Another thread may have one of the numbers for a moment, until it has moved its file. */
    SPIN_UNTIL(are_standard_descriptors_closed());
    WEFT_RETURN(0);
}

/* The kernel then gives the library a standard number for each descriptor, which it must move. */
static int no_standard_descriptors(void)
{
    int saved[STDERR_FILENO + 1], result = 0;
    weft_runtime *runtime;

    for (int i = 0; i <= STDERR_FILENO; i++) {
        saved[i] = UNFAULTED(fcntl(i, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        CHECK(saved[i] >= 0 && UNFAULTED(close(i)) == 0);
    }

    int status = weft_runtime_create(&runtime, &(weft_runtime_options){.workers = 1});
    if (status == 0) {
        status = weft_block_on(runtime, open_each_kind(), &result);
        weft_runtime_destroy(runtime);
    }

    bool are_closed = are_standard_descriptors_closed();
    for (int i = 0; i <= STDERR_FILENO; i++)
        CHECK(dup2(saved[i], i) == i && UNFAULTED(close(saved[i])) == 0);
    CHECK(are_closed);
    return status ?: result;
}

/* Descriptor 3 is the harness's, if it is anyone's, so it is put aside meanwhile. */
static int activation(void)
{
    int saved = UNFAULTED(fcntl(3, F_DUPFD_CLOEXEC, 10));
    int passed = UNFAULTED(socket(AF_INET, SOCK_STREAM, 0));
    weft_named_socket taken = {0};
    char own_id[16];

    CHECK(passed == 3 || (dup2(passed, 3) == 3 && UNFAULTED(close(passed)) == 0));
    (void)snprintf(own_id, sizeof own_id, "%d", (int)getpid());
    CHECK(setenv("LISTEN_PID", own_id, 1) == 0 && setenv("LISTEN_FDS", "1", 1) == 0);

    int count = weft_activation_take(&taken, 1, NULL);
    CHECK_EQ(taken.socket.io.id != 0, count == 1);
    CHECK_EQ(UNFAULTED(count == 1 ? weft_close(taken.socket) : close(3)), 0);
    CHECK(saved < 0 || (dup2(saved, 3) == 3 && UNFAULTED(close(saved)) == 0));
    return count < 0 ? count : 0;
}

static atomic_bool has_paused;

SITE(nanosleep, .hidden = {EINTR, EINVAL});

WRAPPER(int, nanosleep, (const struct timespec *pause, struct timespec *left))
{
    int result = FAILS(&nanosleep_site) ? -1 : REAL(nanosleep)(pause, left);

    has_paused = true;
    return result;
}

WEFT_BLOCKING(int, outlast_a_pause, ())
{
    for (weft_time began = real_time(); !has_paused && real_time() - began < WEFT_SECONDS(1);)
        sched_yield();
    return 0;
}

WEFT_ASYNC(int, get_stuck, (), (weft_token * token; int status;))
{
    WEFT_BEGIN;
    /* More than the runtime has room for at first. */
    for (int i = 0; i < 100; i++)
        REQUIRE(UNFAULTED(weft_spawn(weft_yield(), NULL)));
    has_paused = false;
    WEFT_TRY(weft_offload(outlast_a_pause(), &self->status));
    REQUIRE(weft_token_create(&self->token, NULL));
    WEFT_AWAIT(self->status, weft_token_cancelled(self->token));
    weft_token_release(self->token);
    WEFT_RETURN(self->status);
}

static int deadlock_in_test_runtime(void)
{
    weft_runtime *runtime;
    int result = 0, status = weft_test_runtime_create(&runtime, NULL);

    if (status < 0)
        return status;
    status = weft_block_on(runtime, get_stuck(), &result);

    const char *report = weft_test_deadlock_report(runtime);
    CHECK(!*report || (status == -EDEADLK && strstr(report, "deadlock")));
    CHECK(status < 0 || result < 0);
    weft_runtime_destroy(runtime);
    return status == -EDEADLK ? 0 : status ?: result;
}

#if WEFT_HAVE_OPENSSL
static int tls_context(void)
{
    weft_tls_context *context;
    int status = weft_tls_client_create(&context, .insecure = true, .protocols = "h2");

    CHECK(status == 0 || (!context && *weft_tls_create_error()));
    weft_tls_context_release(context);
    return status;
}
#endif

const struct errand errands[] = {[FIRST_HANDLE] = {"first_handle", first_handle},
                                 {"bound_memory", bound_memory},
                                 {"named_zone", named_zone},
                                 {"activation", activation},
                                 {"no_standard_descriptors", no_standard_descriptors},
                                 {"deadlock_in_test_runtime", deadlock_in_test_runtime},
                                 IF_TLS({"tls_context", tls_context})};
const unsigned errand_count = sizeof errands / sizeof *errands;
