/* A close cancels operations that wait for the pool for files, which a call here holds. A
 * driver that needs no thread for a call may instead have completed it. */
#include "blocking/pool.h"
#include "io/host/host.h"

#include <sys/file.h>

enum file_call {
    WRITE,
    STREAM_WRITE,
    SYNC,
    STAT,
    TRUNCATE,
    ALLOCATE,
    SEND_FILE,
    FILE_CALLS,
};

enum {
    LENGTH = 10
};

struct scene {
    weft_runtime *runtime;
    struct weft__blocking_call holder;
    atomic_int started, released;
    int descriptor;
    weft_file file;
    struct visit visit;
};

static void occupy_thread(struct weft__blocking_call *call)
{
    struct scene *scene = WEFT__CONTAINER(call, struct scene, holder);

    scene->started = 1;
    SPIN_UNTIL(scene->released);
}

static void hold_pool(struct scene *scene)
{
    static const struct weft__blocking_call_methods methods = {.run = occupy_thread};

    scene->holder.methods = &methods;
    CHECK_EQ(weft__blocking_submit_call(weft__shared_of(scene->runtime)->blocking, &scene->holder),
             0);
    SPIN_UNTIL(scene->started);
}

WEFT_ASYNC(ssize_t, make_call, ((struct scene *, scene), (enum file_call, call)),
           (weft_stream stream; struct stat status;))
{
    weft_file file = self->scene->file;

    WEFT_BEGIN;
    weft_stream_init(&self->stream, file);
    if (self->call == WRITE)
        WEFT_TRY(weft_file_write(file, "late", 4, LENGTH));
    else if (self->call == STREAM_WRITE)
        WEFT_TRY(weft_stream_write(&self->stream, "late", 4));
    else if (self->call == SYNC)
        WEFT_TRY(weft_file_sync(file));
    else if (self->call == STAT)
        WEFT_TRY(weft_file_stat(file, &self->status));
    else if (self->call == TRUNCATE)
        WEFT_TRY(weft_file_truncate(file, 0));
    else if (self->call == ALLOCATE)
        WEFT_TRY(weft_file_allocate(file, 0, 0, 2 * LENGTH));
    else
        WEFT_TRY(weft_send_file(self->scene->visit.ours, file, 0, LENGTH));
    WEFT_RETURN(0);
}

static void set_scene(struct scene *scene)
{
    *scene = (struct scene){.descriptor = open_scratch_file(0)};
    scene->runtime = START_RUNTIME(.workers = 1, .blocking_threads = 1);
    scene->visit = open_visit(scene->runtime);
    CHECK_EQ(write(scene->descriptor, "0123456789", LENGTH), LENGTH);
    CHECK_EQ(weft_file_adopt(&scene->file, dup(scene->descriptor)), 0);
    hold_pool(scene);
}

static void check_close_cancels(enum file_call call, bool closes_socket)
{
    struct scene scene;
    char byte;

    set_scene(&scene);

    pending task = BEGIN_ON(scene.runtime, 0, make_call(&scene, call));
    settle_worker(scene.runtime, 0);
    CHECK_EQ(weft_io_close(closes_socket ? scene.visit.ours.io : scene.file.io), 0);

    ssize_t result = finish(task);
    CHECK(result == -ECANCELED || result == 0);
    scene.released = 1;
    stop_runtime(scene.runtime);
    if (result == -ECANCELED) {
        CHECK_EQ(lseek(scene.descriptor, 0, SEEK_END), LENGTH);
        CHECK_EQ(read(scene.visit.theirs, &byte, 1), 0);
    }
    close(scene.descriptor);
    close(scene.visit.theirs);
}

Test(full_pool, closing_a_file_cancels_each_call_that_waits_for_a_thread)
{
    for (enum file_call call = 0; call < FILE_CALLS; call++)
        check_close_cancels(call, false);
}

Test(full_pool, closing_a_socket_cancels_the_sending_of_a_file)
{
    check_close_cancels(SEND_FILE, true);
}

Test(full_pool, a_time_out_ends_each_call_that_waits_for_a_thread)
{
    struct scene scene;

    set_scene(&scene);
    for (enum file_call call = 0; call < FILE_CALLS; call++) {
        ssize_t result =
            CALL_ON(scene.runtime, 0, weft_timeout(WEFT_MS(2), make_call(&scene, call)));

        CHECK(result == -ETIMEDOUT || result == 0);
    }
    scene.released = 1;
    stop_runtime(scene.runtime);
}

Test(full_pool, a_close_needs_no_thread_to_end_a_connection)
{
    struct linger patient = {.l_onoff = 1, .l_linger = 600};
    struct scene scene;

    set_scene(&scene);
    CHECK_EQ(
        weft_socket_set_option(scene.visit.ours, SOL_SOCKET, SO_LINGER, &patient, sizeof patient),
        0);
    CHECK_EQ(CALL_ON(scene.runtime, 0, close_handle(scene.visit.ours.io)), 0);
    CHECK_EQ(await_events(scene.visit.theirs, POLLRDHUP), POLLRDHUP);
    scene.released = 1;
    stop_runtime(scene.runtime);
}

/* The writer's task cannot run before the lock is tried, so the close itself must end the write. */
WEFT_ASYNC(ssize_t, close_under_queued_write, ((struct scene *, scene), (int, rival)),
           (pending writer;))
{
    WEFT_BEGIN;
    START(make_call(self->scene, STREAM_WRITE), &self->writer);
    CHECK_EQ(weft_close(self->scene->file), 0);
    CHECK_EQ(flock(self->rival, LOCK_EX | LOCK_NB), 0);
    CHECK_RESULT(&self->writer, -ECANCELED);
    WEFT_RETURN(0);
}

Test(full_pool, a_lock_is_free_as_soon_as_a_file_with_a_queued_write_is_closed)
{
    struct scene scene;
    char path[40];

    set_scene(&scene);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", scene.descriptor);

    int rival = open(path, O_RDWR);
    CHECK_EQ(flock(scene.descriptor, LOCK_EX), 0);
    close(scene.descriptor);
    CHECK(flock(rival, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK);
    CHECK_EQ(CALL_ON(scene.runtime, 0, close_under_queued_write(&scene, rival)), 0);
    scene.released = 1;
    stop_runtime(scene.runtime);
}

WEFT_ASYNC(ssize_t, rewrite, ((weft_file *, file), (const char *, path), (bool, truncates_later)),
           (char *data;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(
        weft_file_open(self->file, self->path, O_WRONLY | (self->truncates_later ? 0 : O_TRUNC)),
        0);
    if (self->truncates_later)
        CHECK_AWAIT(weft_file_truncate(*self->file, 0), 0);
    self->data = new_sample(2 * MIB);
    CHECK_AWAIT(weft_file_write(*self->file, self->data, 2 * MIB, 0), 2 * MIB);
    free(self->data);
    WEFT_RETURN(0);
}

/* While the pool is held, a close that has left the worker keeps a descriptor open. */
Test(full_pool, the_last_close_of_a_large_file_that_was_truncated_leaves_the_worker)
{
    for (int truncates_later = 0; truncates_later < 2; truncates_later++) {
        struct scene scene = {.runtime = START_RUNTIME(.workers = 1, .blocking_threads = 1)};
        char path[] = "host-XXXXXX";

        close(mkstemp(path));
        CHECK_EQ(CALL_ON(scene.runtime, 0, rewrite(&scene.file, path, truncates_later)), 0);
        hold_pool(&scene);

        int descriptors = count_descriptors();
        CHECK_EQ(CALL_ON(scene.runtime, 0, close_handle(scene.file.io)), 0);
        CHECK_EQ(unlink(path), 0);
        CHECK_EQ(count_descriptors(), descriptors);
        scene.released = 1;
        SPIN_UNTIL(count_descriptors() == descriptors - 1);
        stop_runtime(scene.runtime);
    }
}
