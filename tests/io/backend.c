/* Choosing a driver, and doing without what the kernel lacks. */
#include "io/network.h"
#include "support/process.h"

#include <liburing.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

static void check_service(weft_runtime *runtime)
{
    weft_address address;
    weft_socket listener = listen_on_loopback(&address);
    struct pump writer, reader;

    cr_assert_eq(weft_runtime_spawn(runtime, serve_echoes(listener, true), NULL), 0);
    RUN_ON(runtime, weft_sleep(WEFT_US(200)));
    check_echo(dial(&address));
    start_writer(&writer, dial(&address), MEGABYTE);
    start_reader(&reader, writer.descriptor);
    cr_assert_eq(finish_pump(&writer), finish_pump(&reader));
}

static void check_fallback(unsigned call, unsigned error, const char *reason)
{
    weft_runtime *runtime;

    unsetenv("WEFT_BACKEND");
    forbid(call, error);
    cr_assert_eq(
        weft_runtime_create(&runtime, &(weft_runtime_options){.backend = WEFT_BACKEND_IO_URING}),
        -(int)error);
    cr_assert(strstr(weft_runtime_create_error(), reason));
    runtime = START_RUNTIME(.workers = 2);
    cr_assert_str_eq(weft_runtime_backend(runtime), "epoll");
    cr_assert(strstr(weft_runtime_backend_reason(runtime), reason));
    check_service(runtime);
    stop_runtime(runtime);
}

static void require_rings(void)
{
    struct io_uring ring;

    if (io_uring_queue_init(1, &ring, 0) < 0)
        cr_skip_test("io_uring is refused here");
    io_uring_queue_exit(&ring);
    unsetenv("WEFT_BACKEND");
}

Test(backend, epoll_serves_where_io_uring_is_forbidden)
{
    check_fallback(SYS_io_uring_setup, EPERM, "forbidden");
}

Test(backend, epoll_serves_where_io_uring_is_missing)
{
    check_fallback(SYS_io_uring_setup, ENOSYS, "missing");
}

Test(backend, epoll_serves_where_a_ring_can_be_made_but_not_entered)
{
    require_rings();
    check_fallback(SYS_io_uring_enter, EPERM, "forbidden");
}

Test(backend, io_uring_is_the_default_and_an_option_beats_the_environment)
{
    require_rings();

    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    cr_assert(has_rings(runtime));
    stop_runtime(runtime);

    setenv("WEFT_BACKEND", "io_uring", 1);
    runtime = START_RUNTIME(.workers = 1, .backend = WEFT_BACKEND_EPOLL);
    cr_assert_str_eq(weft_runtime_backend_reason(runtime), "epoll was asked for");
    stop_runtime(runtime);
}

Test(backend, epoll_keeps_time_without_its_precise_call)
{
    forbid(SYS_epoll_pwait2, ENOSYS);

    weft_runtime *runtime = START_RUNTIME(.workers = 2, .backend = WEFT_BACKEND_EPOLL);
    check_service(runtime);
    stop_runtime(runtime);
}
