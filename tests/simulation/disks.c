/* A disk's delay, size and errors. */
#include "simulation/scenario.h"

SCENARIO(disks, each_call_takes_the_delay_and_a_cancellation_waits_for_it, 2)
{
    weft_time began = weft_now();
    weft_file file;

    CHECK_EQ(weft_disk_set(weft_host_current(), .min_delay = WEFT_MS(8)), 0);
    CHECK_EQ(await(weft_file_open(&file, "file", O_RDWR | O_CREAT)), 0);
    CHECK_EQ(await(weft_timeout(WEFT_MS(1), weft_file_write(file, "x", 1, 0))), 1);
    CHECK_EQ(await(weft_file_sync(file)), 0);
    CHECK_EQ(weft_now() - began, WEFT_MS(24));
}

static async void write_byte(weft_file file, ssize_t *result)
{
    *result = await(weft_file_write(file, "x", 1, 0));
}

static async void accept_one(weft_socket listener)
{
    weft_socket peer;

    CHECK_EQ(await(weft_accept(listener, &peer)), -ETIMEDOUT);
}

SCENARIO(disks, a_call_that_outlasts_its_time_out_and_succeeds_was_not_interrupted, 1)
{
    weft_socket listener = listen_on("0.0.0.0:7");
    weft_file file;
    ssize_t result = 0;
    int status = 1;

    CHECK_EQ(weft_disk_set(weft_host_current(), .min_delay = WEFT_MS(8)), 0);
    CHECK_EQ(await(weft_file_open(&file, "file", O_RDWR | O_CREAT)), 0);
    await(weft_timeout(WEFT_MS(1), write_byte(file, &result), &status));
    CHECK(result == 1 && status == 0);
    await(weft_timeout(WEFT_MS(1), accept_one(listener), &status));
    CHECK_EQ(status, -ETIMEDOUT);
}

SCENARIO(disks, a_full_disk_takes_what_fits_and_gets_room_back_with_the_last_handle, 2)
{
    static const char data[1000];
    weft_file first, second;
    weft_file_system system;
    size_t written = 0;

    CHECK_EQ(weft_disk_set(weft_host_current(), .size = 1500), 0);
    CHECK_EQ(await(weft_file_open(&first, "first", O_RDWR | O_CREAT)), 0);
    CHECK_EQ(await(weft_file_open(&second, "second", O_RDWR | O_CREAT)), 0);
    CHECK_EQ(await(weft_file_write(first, data, 1000, 0)), 1000);
    CHECK_EQ(await(weft_file_write(second, data, 1000, 0, &written)), -ENOSPC);
    CHECK_EQ(written, 500);
    CHECK_EQ(await(weft_file_write(second, data, 500, 0)), 500);
    CHECK_EQ(await(weft_file_truncate(second, 501)), -ENOSPC);
    CHECK_EQ(await(weft_path_unlink("first")), 0);
    CHECK_EQ(await(weft_file_allocate(second, 0, 0, 501)), -ENOSPC);
    CHECK_EQ(weft_close(first), 0);
    CHECK_EQ(await(weft_path_file_system(".", &system)), 0);
    CHECK_EQ(system.available, 1000);
    CHECK_EQ(await(weft_file_write(second, data, 1000, 500)), 1000);
}

SCENARIO(disks, errors_come_as_often_as_asked, 2)
{
    int failures[3] = {0};
    weft_file file;
    char byte;

    CHECK_EQ(await(weft_file_open(&file, "file", O_RDWR | O_CREAT)), 0);
    CHECK_EQ(weft_disk_set(weft_host_current(), .errors = 0.25), 0);
    for (int i = 0; i < 400; i++) {
        failures[0] += await(weft_file_write(file, "x", 1, 0)) == -EIO;
        failures[1] += await(weft_file_read(file, &byte, 1, 0)) == -EIO;
        failures[2] += await(weft_file_sync(file)) == -EIO;
    }
    for (int call = 0; call < 3; call++)
        CHECK_BETWEEN(failures[call], 60, 140);
}

SCENARIO(disks, each_host_has_its_own, 1)
{
    CHECK_EQ(await(weft_directory_create("/tmp/ours", 0700)), 0);
    CHECK_EQ(ON(idle_host("other"), weft_path_access("/tmp/ours", F_OK)), -ENOENT);
}

SCENARIO(disks, a_sync_that_fails_takes_those_underway_with_it, 2)
{
    WEFT_HANDLE(ssize_t) writer;
    weft_file file;
    ssize_t written;

    CHECK_EQ(await(weft_file_open(&file, "file", O_RDWR | O_CREAT)), 0);
    CHECK_EQ(weft_spawn_eager(weft_file_write_durably(file, "x", 1, 0), &writer), 0);
    CHECK_EQ(weft_disk_set(weft_host_current(), .errors = 1), 0);
    CHECK_EQ(await(weft_file_sync(file)), -EIO);
    CHECK_EQ(await(weft_join(&writer, &written)), 0);
    CHECK_EQ(written, -EIO);
    CHECK_EQ(weft_disk_set(weft_host_current()), 0);
    CHECK_EQ(await(weft_file_write_durably(file, "x", 1, 0)), 1);
}

/* Each holds the other, one in its saved state and one in its cached state. LeakSanitizer checks.
 */
SCENARIO(disks, free_directories_that_have_changed_places, 1)
{
    weft_file outer;

    CHECK_EQ(await(weft_directory_create("a", 0700)), 0);
    CHECK_EQ(await(weft_directory_create("a/b", 0700)), 0);
    CHECK_EQ(await(weft_file_open(&outer, "a", O_RDONLY)), 0);
    CHECK_EQ(await(weft_file_sync(outer)), 0);
    CHECK_EQ(await(weft_path_rename("a/b", "b", 0)), 0);
    CHECK_EQ(await(weft_path_rename("a", "b/a", 0)), 0);
}

SCENARIO(disks, some_calls_stall_for_a_bounded_time, 2)
{
    weft_host *own = weft_host_current();
    int stalled = 0;

    CHECK_EQ(weft_disk_set(own, .stalls = 2), -EINVAL);
    CHECK_EQ(weft_disk_set(own, .longest_stall = -1), -EINVAL);
    CHECK_EQ(
        weft_disk_set(own, .min_delay = WEFT_MS(1), .stalls = 0.25, .longest_stall = WEFT_MS(50)),
        0);
    for (int i = 0; i < 400; i++) {
        weft_time began = weft_now();

        CHECK_EQ(await(weft_path_access(".", F_OK)), 0);
        CHECK(weft_now() - began <= WEFT_MS(51));
        stalled += weft_now() - began > WEFT_MS(1);
    }
    CHECK_BETWEEN(stalled, 50, 150);
}
