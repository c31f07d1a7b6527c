/* The workload that reads a file. */
#include "workload.h"

enum {
    READERS = 64,
    BLOCK = 4096,
    BLOCKS = 16384
};

WEFT_ASYNC(uint64_t, read_blocks, ((weft_file, file), (uint64_t, index), (uint64_t, count)),
           (uint64_t block[BLOCK / sizeof(uint64_t)], sum; ssize_t got;))
{
    WEFT_BEGIN;
    for (self->sum = 0; self->index < self->count; self->index += READERS) {
        WEFT_AWAIT(self->got, weft_file_read(self->file, self->block, BLOCK,
                                             (self->index * 2654435761U >> 8) % BLOCKS * BLOCK));
        must(self->got >= 0 && self->got < BLOCK ? -ENODATA : self->got);
        self->sum += self->block[0];
    }
    WEFT_RETURN(self->sum);
}

WEFT_ASYNC(uint64_t, run_readers, ((const char *, path), (uint64_t, count)),
           (weft_file file; number_task tasks[READERS]; uint64_t sum;))
{
    WEFT_BEGIN;
    MUST_AWAIT(weft_file_open(&self->file, self->path, O_RDONLY));
    for (uint64_t i = 0; i < READERS; i++)
        must(weft_spawn(read_blocks(self->file, i, self->count), &self->tasks[i]));
    WEFT_AWAIT(self->sum, add_results(self->tasks, READERS));
    weft_close(self->file);
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_file_read, run_readers(run->file, run->count))
