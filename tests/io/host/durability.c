/* What reaches the disk, and copies that the kernel will not make by itself. */
#include "io/host/host.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

/* Gives how many of a file's cached pages are not on the disk yet. */
static uint64_t unwritten_pages(int file)
{
    enum {
        CACHESTAT = 451
    };
    struct {
        uint64_t cached, dirty, under_way, evicted, lately_evicted;
    } pages;

    if (syscall(CACHESTAT, file, (uint64_t[2]){0}, &pages, 0) < 0)
        cr_skip_test("counting dirty pages needs Linux 6.5");
    return pages.dirty + pages.under_way;
}

Test(durability, a_durable_write_leaves_no_page_unwritten)
{
    int descriptor = open_scratch_file(0);
    struct statfs system;
    weft_file file;

    CHECK_EQ(fstatfs(descriptor, &system), 0);
    if (system.f_type == TMPFS_MAGIC || unwritten_pages(descriptor) > 0)
        cr_skip_test("the working directory has no disk");

    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    char *data = new_sample(64 * KIB);

    CHECK_EQ(weft_file_adopt(&file, descriptor), 0);
    CHECK_EQ(CALL_ON(runtime, 0, weft_file_write_durably(file, data, 64 * KIB, 0)), 64 * KIB);
    CHECK_EQ(unwritten_pages(descriptor), 0);
    free(data);
    stop_runtime(runtime);
}

WEFT_ASYNC(ssize_t, write_at_least_alignment, ((weft_file, file)),
           (weft_alignment needs; char *memory;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_file_alignment(self->file, &self->needs), 0);
    CHECK(self->needs.memory > 0 && self->needs.memory <= 4096 && self->needs.offset >= 512);
    self->memory = memset(aligned_alloc(4096, 128 * KIB), 0, 128 * KIB);
    CHECK_AWAIT(weft_file_write_durably(self->file, self->memory + self->needs.memory,
                                        self->needs.offset, self->needs.offset),
                self->needs.offset);
    free(self->memory);
    WEFT_RETURN(0);
}

Test(durability, direct_io_takes_the_alignment_that_is_reported)
{
    int descriptor = open_scratch_file(O_DIRECT);
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_file file;

    CHECK_EQ(weft_file_adopt(&file, descriptor), 0);
    CHECK_EQ(CALL_ON(runtime, 0, write_at_least_alignment(file)), 0);
    stop_runtime(runtime);
}

Test(durability, a_copy_crosses_file_systems_and_reads_a_file_that_claims_to_be_empty)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    int in_memory = memfd_create("source", 0), on_disk = open_scratch_file(0);
    weft_file memory, disk, proc;
    char *data = new_sample(MIB);

    CHECK_EQ(write(in_memory, data, MIB), MIB);
    CHECK_EQ(weft_file_adopt(&memory, in_memory), 0);
    CHECK_EQ(weft_file_adopt(&disk, on_disk), 0);
    CHECK_EQ(weft_file_adopt(&proc, open("/proc/version", O_RDONLY)), 0);
    CHECK_EQ(CALL_ON(runtime, 0, weft_file_copy(memory, 1, disk, 2, WEFT_TO_END)), MIB - 1);
    CHECK_EQ(pread(on_disk, data, MIB, 2), MIB - 1);
    CHECK(is_sample(data, MIB - 1, 1));
    CHECK(CALL_ON(runtime, 0, weft_file_copy(proc, 0, disk, 0, WEFT_TO_END)) > 5);
    CHECK(pread(on_disk, data, 5, 0) == 5 && memcmp(data, "Linux", 5) == 0);
    free(data);
    stop_runtime(runtime);
}
