/* Scenarios of files, devices and directories. */
#include "faults/scenarios/pattern.h"
#include "faults/scenarios/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK = 2000
};

/* The file holds exactly the bytes that were reported as written. */
static bool holds_pattern(weft_file file, size_t size)
{
    char data[CHUNK];
    size_t offset = 0;

    for (ssize_t count;
         (count = pread(weft_descriptor(file), data, sizeof data, (off_t)offset)) > 0;)
        check_pattern(data, (size_t)count, &offset);
    return offset == size;
}

/* It asks for too much to be done in the task. The file ends before the second part. */
WEFT_ASYNC(int, read_past_end, ((weft_file, file), (size_t, size), (struct script, script)),
           (char data[CHUNK]; struct iovec parts[2]; size_t offset; ssize_t result;))
{
    static char untouched[512 * 1024];

    WEFT_BEGIN;
    self->offset = self->size < CHUNK ? 0 : self->size - CHUNK;
    self->parts[0] = (struct iovec){self->data, CHUNK};
    self->parts[1] = (struct iovec){untouched, sizeof untouched};
    PERSIST(self->result, weft_file_read_vectored(self->file, self->parts, 2, self->offset));
    REQUIRE((int)self->result);
    check_pattern(self->data, (size_t)self->result, &self->offset);
    CHECK_EQ(self->offset, self->size);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, write_and_read_back, ((weft_file, file), (struct script, script)),
           (char data[CHUNK]; struct iovec parts[3]; struct stat status;
            size_t size, offset, progress; ssize_t result; unsigned step;))
{
    WEFT_BEGIN;
    self->size = self->offset = 0;
    split(self->parts, self->data, CHUNK);
    WEFT_DEFER {
        CHECK(UNFAULTED(holds_pattern(self->file, self->size)));
    }
    for (self->step = 0; self->step <= self->script.steps / 8; self->step++) {
        write_pattern(self->data, CHUNK, self->size);
        self->progress = 0;
        if (self->step % 2)
            HURRY(self->result, weft_file_write_vectored(self->file, self->parts, 3, self->size,
                                                         &self->progress));
        else
            HURRY(self->result,
                  weft_file_write(self->file, self->data, CHUNK, self->size, &self->progress));
        self->size += self->progress;
        CHECK(self->result < 0 || self->progress == CHUNK);
        REQUIRE(is_own_timeout(self->result) ? 0 : (int)self->result);
    }
    INSIST(weft_file_stat(self->file, &self->status));
    CHECK_EQ(self->status.st_size, self->size);
    for (self->step = 0; self->offset < self->size; self->step++) {
        if (self->step % 2)
            PERSIST(self->result,
                    weft_file_read_vectored(self->file, self->parts, 3, self->offset));
        else
            PERSIST(self->result, weft_file_read(self->file, self->data, CHUNK, self->offset));
        REQUIRE((int)self->result);
        check_pattern(self->data, (size_t)self->result, &self->offset);
        CHECK(self->result == CHUNK || self->offset == self->size);
    }
    WEFT_TRY(read_past_end(self->file, self->size, self->script));
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, files, ((struct script, script)), (weft_file file;))
{
    WEFT_BEGIN;
    REQUIRE(open_scratch_file(&self->file));
    WEFT_DEFER {
        weft_close(self->file);
    }
    WEFT_TRY(write_and_read_back(self->file, self->script));
    INSIST(weft_file_sync(self->file));
    INSIST(weft_file_sync_data(self->file));
    INSIST(weft_file_allocate(self->file, 0, 0, CHUNK));
    INSIST(weft_file_truncate(self->file, 0));
    WEFT_RETURN(0);
}

/* Neither the memory nor the size is aligned, so the library must read through a buffer of its own.
 * The file's position must follow the bytes that were reported, whatever ends the reading. */
WEFT_ASYNC(int, read_directly, ((int, descriptor), (struct script, script)),
           (weft_pipe reader; char data[CHUNK + 2]; size_t offset; ssize_t result;))
{
    WEFT_BEGIN;
    /* A file system that refuses this leaves the reads ordinary ones. */
    (void)UNFAULTED(fcntl(self->descriptor, F_SETFL, O_DIRECT));
    REQUIRE(weft_pipe_open(&self->reader, self->descriptor));
    self->offset = 0;
    WEFT_DEFER {
        weft_close(self->reader);
        CHECK_EQ(UNFAULTED(lseek(self->descriptor, 0, SEEK_CUR)), self->offset);
    }
    for (;;) {
        PERSIST(self->result, weft_pipe_read(self->reader, self->data + 1, CHUNK + 1));
        REQUIRE((int)self->result);
        if (self->result == 0)
            break;
        check_pattern(self->data + 1, (size_t)self->result, &self->offset);
    }
    WEFT_RETURN((int)self->offset);
}

/* It is read first from the page cache, and then past it. */
WEFT_ASYNC_DEFINE(int, disk_file, ((struct script, script)),
                  (weft_file file; struct stat status; int size;))
{
    WEFT_BEGIN;
    REQUIRE(open_disk_file(&self->file));
    WEFT_DEFER {
        weft_close(self->file);
    }
    WEFT_TRY(write_and_read_back(self->file, self->script));
    WEFT_TRY(self->size, read_directly(weft_descriptor(self->file), self->script));
    CHECK_EQ(UNFAULTED(fstat(weft_descriptor(self->file), &self->status)), 0);
    CHECK_EQ(self->size, self->status.st_size);
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, read_device, ((weft_file, device), (struct script, script)),
           (char data[64]; ssize_t result;))
{
    WEFT_BEGIN;
    PERSIST(self->result, weft_file_read(self->device, self->data, sizeof self->data, 0));
    REQUIRE((int)self->result);
    CHECK_EQ(self->result, sizeof self->data);
    WEFT_RETURN(0);
}

/* Its readers take turns on the blocking pool, each after epoll has said that it is ready. */
WEFT_ASYNC_DEFINE(int, shared_device, ((struct script, script)),
                  (weft_file device; WEFT_SCOPE(void) team;))
{
    WEFT_BEGIN;
    INSIST(weft_file_open(&self->device, "/dev/random", O_RDONLY));
    WEFT_DEFER {
        weft_close(self->device);
    }
    OPEN_TEAM(self->team);
    for (int i = 0; i < 2; i++)
        ENLIST(self->team, read_device(self->device, offshoot(&self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

/* One entry at a time, so that the position is wound back. */
WEFT_ASYNC(int, list_with_another, ((weft_file, directory), (struct script, script)),
           (weft_directory_entry entry; unsigned seen; ssize_t result;))
{
    int descriptor = weft_descriptor(self->directory);

    WEFT_BEGIN;
    CHECK_EQ(mknodat(descriptor, "other", S_IFREG | 0600, 0), 0);
    WEFT_DEFER {
        CHECK_EQ(UNFAULTED(unlinkat(descriptor, "other", 0)), 0);
    }
    for (self->seen = 0;;) {
        PERSIST(self->result, weft_directory_read(self->directory, &self->entry, 1));
        REQUIRE((int)self->result);
        if (self->result == 0)
            break;
        self->seen += strcmp(self->entry.name, "second") == 0 ? 1 : 10;
    }
    CHECK_EQ(self->seen, 11);
    WEFT_RETURN(0);
}

/* The clean-up removes just what the results say exists, so a hidden effect shows. */
WEFT_ASYNC_DEFINE(int, directories, ((struct script, script)),
                  (char top[64], first[80], second[80]; const char *existing;
                   weft_file file, directory; struct stat status;))
{
    WEFT_BEGIN;
    CHECK(UNFAULTED(mkdtemp(strcpy(self->top, "/dev/shm/weft-scenario-XXXXXX"))));
    (void)snprintf(self->first, sizeof self->first, "%s/first", self->top);
    (void)snprintf(self->second, sizeof self->second, "%s/second", self->top);
    self->existing = NULL;
    self->file = self->directory = (weft_file){{0}};
    WEFT_DEFER {
        weft_close(self->file);
        weft_close(self->directory);
        CHECK(!self->existing || remove(self->existing) == 0);
        CHECK_EQ(remove(self->top), 0);
    }
    INSIST(weft_directory_create(self->first, 0700));
    self->existing = self->first;
    INSIST(weft_path_rename(self->first, self->second, 0));
    self->existing = self->second;
    INSIST(weft_file_open(&self->directory, self->top, O_RDONLY | O_DIRECTORY));
    WEFT_TRY(list_with_another(self->directory, self->script));
    INSIST(weft_directory_remove(self->second));
    CHECK_EQ(mknod(self->existing = self->first, S_IFREG | 0600, 0), 0);
    INSIST(weft_file_open(&self->file, self->first, O_WRONLY));
    INSIST(weft_path_stat(self->first, &self->status, 0));
    INSIST(weft_path_unlink(self->first));
    self->existing = NULL;
    WEFT_RETURN(0);
}
