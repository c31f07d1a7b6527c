/* A send whose memory has yet to come, as that of a mapped file on a slow disk has. */
#include "io/network.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* Whoever reads the page waits until the test supplies it. */
struct missing_page {
    char *start;
    size_t size;
    int faults;
};

static struct missing_page map_missing_page(void)
{
    struct missing_page page = {.size = (size_t)getpagesize(),
                                .faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC)};

    if (page.faults < 0)
        cr_skip_test("userfaultfd is refused here");
    page.start = mmap(NULL, page.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page.start != MAP_FAILED);
    CHECK_EQ(ioctl(page.faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}), 0);
    CHECK_EQ(ioctl(page.faults, UFFDIO_REGISTER,
                   &(struct uffdio_register){.range = {(uintptr_t)page.start, page.size},
                                             .mode = UFFDIO_REGISTER_MODE_MISSING}),
             0);
    return page;
}

struct scene {
    struct missing_page page;
    struct link reading, sending;
    WEFT_HANDLE(int) reader;
};

WEFT_ASYNC(int, send_from_missing_page, ((struct scene *, scene)), (ssize_t sent;))
{
    static atomic_int ran;
    struct scene *scene = self->scene;

    WEFT_BEGIN;
    CHECK_EQ(weft_spawn_eager(receive_byte(scene->reading.ours), &scene->reader), 0);
    /* With another task to run, a ring's driver makes the send after the batch. */
    CHECK_EQ(weft_spawn(count_once(&ran), NULL), 0);
    WEFT_AWAIT(self->sent, weft_send(scene->sending.ours, scene->page.start, 1));
    WEFT_RETURN((int)self->sent);
}

Test(page_faults, a_worker_that_waits_for_a_sends_memory_is_rescued)
{
    struct scene scene = {
        .page = map_missing_page(), .reading = open_unix_link(), .sending = open_unix_link()};
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .stall_threshold = WEFT_MS(50));
    WEFT_HANDLE(int) sender;
    struct uffd_msg fault;

    cr_assert_eq(weft_spawn_to(runtime, 0, send_from_missing_page(&scene), &sender), 0);
    SPIN_UNTIL(operations_on(scene.sending.ours.io) == 1);
    cr_assert_eq(read(scene.page.faults, &fault, sizeof fault), sizeof fault);
    cr_assert_eq(write(scene.reading.theirs, "p", 1), 1);
    CHECK_JOIN(&scene.reader, 'p');
    close(scene.page.faults);
    CHECK_JOIN(&sender, 1);
    stop_runtime(runtime);
}
