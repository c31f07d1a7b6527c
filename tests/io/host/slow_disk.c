/* A write that the disk holds up delays nothing else.
 *
 * To stand in for the disk, a thread writes to the same file from a page that userfaultfd keeps
 * missing. It waits inside the kernel with the file's lock, so every other write waits too, beyond
 * the reach of any signal or cancellation, until the test supplies the page. */
#include "io/host/host.h"

#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define SIZE (4 * MIB)

struct scene {
    int descriptor, faults;
    char *page, *data;
    pthread_t holder;
    weft_runtime *runtime;
    weft_file file;
    struct visit visit;
    size_t progress;
    pending writer, reader, ticker; /* They are stealable, and begin on worker 1. */
    atomic_int ticks;
};

static void *write_from_missing_page(void *argument)
{
    const struct scene *scene = argument;

    CHECK_EQ(pwrite(scene->descriptor, scene->page, 1, 0), 1);
    return NULL;
}

static void hold_disk(struct scene *scene)
{
    size_t size = (size_t)getpagesize();

    scene->faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
    if (scene->faults < 0)
        cr_skip_test("holding a write needs userfaultfd, and so CAP_SYS_PTRACE");
    scene->page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    struct uffdio_register watched = {
        {(uintptr_t)scene->page, size}, UFFDIO_REGISTER_MODE_MISSING, 0};
    CHECK_EQ(ioctl(scene->faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}), 0);
    CHECK_EQ(ioctl(scene->faults, UFFDIO_REGISTER, &watched), 0);
    CHECK_EQ(pthread_create(&scene->holder, NULL, write_from_missing_page, scene), 0);
    CHECK_EQ(await_events(scene->faults, POLLIN), POLLIN);
}

/* Closing the descriptor makes the missing page an ordinary one. */
static void release_disk(const struct scene *scene)
{
    close(scene->faults);
    CHECK_EQ(pthread_join(scene->holder, NULL), 0);
}

WEFT_ASYNC(ssize_t, tick, ((atomic_int *, ticks)), ())
{
    WEFT_BEGIN;
    for (;; ++*self->ticks)
        WEFT_TRY(weft_sleep(WEFT_US(200)));
}

WEFT_ASYNC(ssize_t, start_tasks, ((struct scene *, scene)), ())
{
    struct scene *scene = self->scene;

    WEFT_BEGIN;
    CHECK_EQ(weft_spawn_eager(tick(&scene->ticks), &scene->ticker), 0);
    CHECK_EQ(weft_spawn_eager(receive_and_drop(scene->visit.ours), &scene->reader), 0);
    CHECK_EQ(weft_spawn_eager(weft_file_write(scene->file, scene->data, SIZE, 1, &scene->progress),
                              &scene->writer),
             0);
    WEFT_RETURN(0);
}

static void await_ticks(struct scene *scene)
{
    int goal = scene->ticks + 50;

    SPIN_UNTIL(scene->ticks >= goal);
}

static void set_scene(struct scene *scene)
{
    *scene = (struct scene){.descriptor = open_scratch_file(0)};
    hold_disk(scene);
    scene->data = new_sample(SIZE);
    scene->runtime = START_RUNTIME(.workers = 2, .rescue = WEFT_SWITCH_OFF);
    scene->visit = open_visit(scene->runtime);
    CHECK_EQ(weft_file_adopt(&scene->file, dup(scene->descriptor)), 0);
    CHECK_EQ(CALL_ON(scene->runtime, 1, start_tasks(scene)), 0);
    await_ticks(scene);
}

/* Gives the write's result, once it has checked that the file holds what the write reported. */
static ssize_t check_the_rest_goes_on(struct scene *scene)
{
    await_ticks(scene);
    CHECK_EQ(write(scene->visit.theirs, "x", 1), 1);
    CHECK_EQ(finish(scene->reader), 1);
    release_disk(scene);

    ssize_t result = finish(scene->writer);
    CHECK_EQ(pread(scene->descriptor, scene->data, SIZE, 1), scene->progress);
    CHECK(is_sample(scene->data, scene->progress, 0));
    weft_detach(&scene->ticker);
    stop_runtime(scene->runtime);
    free(scene->data);
    return result;
}

Test(slow_disk, timers_and_sockets_go_on_beside_a_write)
{
    struct scene scene;

    set_scene(&scene);
    CHECK(!weft_is_finished(scene.writer));
    CHECK_EQ(check_the_rest_goes_on(&scene), SIZE);
}

Test(slow_disk, a_worker_that_retires_in_a_write_hands_its_timers_and_sockets_over_first)
{
    struct scene scene;

    set_scene(&scene);
    CHECK_EQ(weft_worker_retire(scene.runtime, 1), 0);
    CHECK_EQ(check_the_rest_goes_on(&scene), SIZE);
}

Test(slow_disk, closing_the_file_does_not_wait_for_a_write)
{
    struct scene scene;

    set_scene(&scene);
    CHECK_EQ(CALL_ON(scene.runtime, 1, close_handle(scene.file.io)), 0);

    ssize_t result = check_the_rest_goes_on(&scene);
    CHECK(result == -ECANCELED || result == SIZE);
}

Test(slow_disk, cancelling_a_write_holds_up_only_its_own_task)
{
    struct scene scene;

    set_scene(&scene);
    weft_cancel(scene.writer);

    ssize_t result = check_the_rest_goes_on(&scene);
    CHECK(result == -ECANCELED || result == SIZE);
}
