/* A system that refuses resources and interrupts calls. The linker routes the calls through here.
 */
#include "io/core/handle.h"
#include "io/network.h"

#include <liburing.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#ifndef __GLIBC__
#define __real_mmap64 __real_mmap
#define __wrap_mmap64 __wrap_mmap
#endif
long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);
int __real_epoll_ctl(int set, int action, int descriptor, struct epoll_event *event);
int __wrap_epoll_ctl(int set, int action, int descriptor, struct epoll_event *event);
ssize_t __real_send(int descriptor, const void *data, size_t size, int flags);
ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags);
int __real_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                      struct io_uring_params *parameters);
int __wrap_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                      struct io_uring_params *parameters);
int __real_io_uring_submit(struct io_uring *ring);
int __wrap_io_uring_submit(struct io_uring *ring);
void *__real_mmap64(void *place, size_t size, int access, int flags, int file, off_t offset);
void *__wrap_mmap64(void *place, size_t size, int access, int flags, int file, off_t offset);

static atomic_int fail_every, failures, control_error, mapping_error;
static atomic_bool is_ring_refusing;
static atomic_uint largest_ring = UINT32_MAX;
static weft_token *_Atomic fired_by_send;

static bool fails_with(int error)
{
    static atomic_int calls;
    int period = fail_every;

    if (period == 0 || ++calls % period != 0)
        return false;
    failures++;
    errno = error;
    return true;
}

/* It reads six arguments however many there are, as the real one does. */
__attribute__((no_sanitize("address"))) long __wrap_syscall(long number, ...)
{
    long given[6];
    va_list list;

    va_start(list, number);
    for (int i = 0; i < 6; i++)
        given[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_epoll_pwait2 && fails_with(EINTR))
        return -1;
    return __real_syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

int __wrap_epoll_ctl(int set, int action, int descriptor, struct epoll_event *event)
{
    return (errno = control_error) ? -1 : __real_epoll_ctl(set, action, descriptor, event);
}

ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags)
{
    if (fired_by_send)
        weft_token_cancel(fired_by_send);
    return fails_with(EINTR) ? -1 : __real_send(descriptor, data, size, flags);
}

int __wrap_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                      struct io_uring_params *parameters)
{
    return entries > largest_ring ? -ENOMEM
                                  : __real_io_uring_queue_init_params(entries, ring, parameters);
}

int __wrap_io_uring_submit(struct io_uring *ring)
{
    static const int errors[] = {EINTR, EAGAIN, EBUSY, ENOMEM};

    if (!is_ring_refusing)
        return __real_io_uring_submit(ring);
    return -errors[failures++ % 4];
}

void *__wrap_mmap64(void *place, size_t size, int access, int flags, int file, off_t offset)
{
    return (errno = mapping_error) ? MAP_FAILED
                                   : __real_mmap64(place, size, access, flags, file, offset);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static void check_echoes(weft_runtime *runtime, int count)
{
    struct link link = open_tcp_link();

    cr_assert_eq(weft_runtime_spawn(runtime, echo(link.ours, false), NULL), 0);
    while (count-- > 0)
        check_echo(link.theirs);
    close(link.theirs);
}

Test(faults, refused_and_interrupted_calls_are_retried)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 2, .ring_entries = 2);

    for (int period = 2; period <= 5; period++) {
        fail_every = period;
        check_echoes(runtime, 30);
    }
    cr_assert_gt(failures, 0);
    stop_runtime(runtime);
}

WEFT_ASYNC(void, send_under_two_regions, ((struct link, link), (weft_token *, token)),
           (int result, inner, outer;))
{
    WEFT_BEGIN;
    fill_up(self->link);
    /* After this send, the next makes its only attempt when its time-out cancels it. */
    CHECK_AWAIT(weft_timeout(0, send_byte(self->link.ours, 'x')), -ETIMEDOUT);
    fired_by_send = self->token;
    WEFT_AWAIT(
        self->result,
        weft_timeout(0, weft_with_token(self->token, send_byte(self->link.ours, 'x'), &self->inner),
                     &self->outer));
    fired_by_send = NULL;
    CHECK(weft_token_is_cancelled(self->token));
    CHECK(self->result < 0);
    CHECK_EQ(self->inner, self->result);
    WEFT_RETURN();
}

Test(faults, a_call_that_is_cancelled_again_as_it_stops_counts_as_interrupted)
{
    weft_token *token;

    cr_assert_eq(weft_token_create(&token, NULL), 0);
    RUN(send_under_two_regions(open_unix_link(), token), .workers = 1);
    weft_token_release(token);
}

enum {
    BATCHED_LINKS = 8
};

/* All its receives become ready together, and so do the sends that answer them. */
WEFT_ASYNC(void, echo_in_one_batch, (), (struct link links[BATCHED_LINKS]; int i;))
{
    WEFT_BEGIN;
    for (int i = 0; i < BATCHED_LINKS; i++) {
        self->links[i] = open_unix_link();
        CHECK_EQ(weft_spawn_eager(echo(self->links[i].ours, false), NULL), 0);
    }
    for (int i = 0; i < BATCHED_LINKS; i++)
        CHECK_EQ(write(self->links[i].theirs, &(char){(char)('a' + i)}, 1), 1);
    for (self->i = 0; self->i < BATCHED_LINKS; self->i++) {
        weft_socket theirs;

        CHECK_EQ(weft_socket_adopt(&theirs, self->links[self->i].theirs), 0);
        CHECK_AWAIT(receive_byte(theirs), 'a' + self->i);
    }
    WEFT_RETURN();
}

Test(faults, plain_calls_serve_while_a_ring_refuses_and_nothing_is_repeated_after)
{
    weft_runtime *runtime = START_RUNTIME(.on_caller_thread = true);

    is_ring_refusing = true;
    RUN_ON(runtime, echo_in_one_batch());
    cr_assert_eq(failures > 0, has_rings(runtime));
    is_ring_refusing = false;
    RUN_ON(runtime, echo_in_one_batch());
    stop_runtime(runtime);
}

Test(faults, a_refused_watch_is_the_callers_error)
{
    weft_runtime *runtime = START_RUNTIME(.on_caller_thread = true);
    struct link link = open_unix_link();
    int result;

    control_error = ENOSPC;
    cr_assert_eq(weft_block_on(runtime, receive_byte(link.ours), &result), 0);
    cr_assert_eq(result, -ENOSPC);
    control_error = 0;
    cr_assert_eq(weft_block_on(runtime, weft_timeout(1, receive_byte(link.ours)), &result), 0);
    cr_assert_eq(result, -ETIMEDOUT);
    stop_runtime(runtime);
}

Test(faults, a_smaller_ring_or_epoll_serves_when_locked_memory_is_short)
{
    for (int largest = 4; largest >= 0; largest -= 4) {
        largest_ring = (unsigned)largest;

        weft_runtime *runtime = START_RUNTIME(.workers = 1);
        cr_assert(largest > 0 || !has_rings(runtime));
        check_echoes(runtime, 1);
        stop_runtime(runtime);
    }
}

/* Lets the process open only so many more descriptors, or any number for -1. */
static void allow_descriptors(int more)
{
    struct rlimit limit;

    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = limit.rlim_max;
    if (more >= 0) {
        int lowest = dup(STDERR_FILENO);

        close(lowest);
        limit.rlim_cur = (rlim_t)lowest + (rlim_t)more;
    }
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

WEFT_ASYNC(void, run_out_of_descriptors, (),
           (weft_address address; weft_socket listener, socket, other; int client;))
{
    WEFT_BEGIN;
    self->listener = listen_on_loopback(&self->address);
    self->client = dial(&self->address);
    allow_descriptors(0);
    CHECK_AWAIT(weft_accept(self->listener, &self->socket), -EMFILE);
    CHECK_AWAIT(weft_connect(&self->socket, &self->address), -EMFILE);
    CHECK_EQ(weft_socket_pair(&self->socket, &self->other), -EMFILE);
    allow_descriptors(-1);
    CHECK_AWAIT(weft_accept(self->listener, &self->socket), 0);
    CHECK_EQ(write(self->client, "d", 1), 1);
    CHECK_AWAIT(receive_byte(self->socket), 'd');
    WEFT_RETURN();
}

Test(faults, a_listener_outlasts_a_lack_of_descriptors)
{
    RUN(run_out_of_descriptors(), .on_caller_thread = true);
}

WEFT_ASYNC(void, outgrow_the_handle_table, (),
           (weft_address address; weft_socket listener, socket, other; WEFT_HANDLE(int) acceptor;
            int client, status, before;))
{
    WEFT_BEGIN;
    self->listener = listen_on_loopback(&self->address);
    CHECK_EQ(weft_spawn_eager(weft_accept(self->listener, &self->socket), &self->acceptor), 0);
    for (int last = 0; weft__handle_at((uint32_t)last + 1);)
        CHECK((last = dup(STDERR_FILENO)) >= 0);
    self->before = count_descriptors();

    mapping_error = ENOMEM;
    self->client = dial(&self->address);
    CHECK_AWAIT(weft_join(&self->acceptor, &self->status), 0);
    CHECK_EQ(self->status, -ENOMEM);
    CHECK_EQ(read(self->client, &(char){0}, 1), 0);
    close(self->client);
    CHECK_EQ(weft_socket_pair(&self->socket, &self->other), -ENOMEM);
    CHECK_EQ(count_descriptors(), self->before);

    mapping_error = 0;
    self->client = dial(&self->address);
    CHECK_AWAIT(weft_accept(self->listener, &self->socket), 0);
    CHECK_EQ(write(self->client, "m", 1), 1);
    CHECK_AWAIT(receive_byte(self->socket), 'm');
    WEFT_RETURN();
}

Test(faults, a_listener_outlasts_a_handle_table_that_cannot_grow)
{
    allow_descriptors(-1);
    if (sysconf(_SC_OPEN_MAX) < 4200)
        cr_skip_test("too few descriptors are allowed");
    RUN(outgrow_the_handle_table(), .on_caller_thread = true);
}

Test(faults, a_runtime_without_descriptors_fails_cleanly_at_each_step)
{
    int before = count_descriptors(), status = -EMFILE;

    for (int more = 0; status < 0; more++) {
        weft_runtime *runtime;

        cr_assert_eq(status, -EMFILE);
        allow_descriptors(more);
        status = weft_runtime_create(&runtime, &(weft_runtime_options){.workers = 2});
        allow_descriptors(-1);
        weft_runtime_destroy(runtime);
        cr_assert_eq(count_descriptors(), before);
    }
}
