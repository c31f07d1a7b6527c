/* Direct I/O wants aligned memory, offsets and sizes. A stream's are not its user's to align. */
#include "io/host/host.h"

#include <stdlib.h>

enum {
    RECORD = 100,
    RECORDS = 10007,
    SIZE = RECORD * RECORDS,
};

static weft_file open_direct_sample(void)
{
    int descriptor = open_scratch_file(O_DIRECT);
    char *data = new_sample(SIZE);
    weft_file file;

    CHECK_EQ(fcntl(descriptor, F_SETFL, 0), 0);
    CHECK_EQ(pwrite(descriptor, data, SIZE, 0), SIZE);
    CHECK_EQ(fcntl(descriptor, F_SETFL, O_DIRECT), 0);
    CHECK_EQ(weft_file_adopt(&file, descriptor), 0);
    free(data);
    return file;
}

WEFT_ASYNC(void, read_records, ((weft_file, file)),
           (weft_stream stream; weft_bytes record; size_t i;))
{
    WEFT_BEGIN;
    weft_stream_init(&self->stream, self->file);
    for (self->i = 0; self->i < RECORDS; self->i++) {
        CHECK_AWAIT(weft_stream_read_exact(&self->stream, &self->record, RECORD, RECORD), RECORD);
        CHECK(is_sample(self->record.data, RECORD, self->i * RECORD));
    }
    CHECK_AWAIT(weft_stream_read_exact(&self->stream, &self->record, RECORD, RECORD), 0);
    CHECK_EQ(weft_stream_close(&self->stream), 0);
    WEFT_RETURN();
}

Test(direct_files, a_stream_gives_every_record)
{
    RUN(read_records(open_direct_sample()), .workers = 1);
}

WEFT_ASYNC(void, read_into_odd_memory, ((weft_file, file)),
           (weft_stream stream; char data[100001]; size_t done; ssize_t length;))
{
    WEFT_BEGIN;
    weft_stream_init(&self->stream, self->file);
    for (self->done = 0; self->done < SIZE; self->done += (size_t)self->length) {
        WEFT_AWAIT(self->length, weft_stream_read(&self->stream, self->data + 1, 100000));
        CHECK(self->length > 0 && is_sample(self->data + 1, (size_t)self->length, self->done));
    }
    CHECK_AWAIT(weft_stream_read(&self->stream, self->data + 1, 100000), 0);
    CHECK_EQ(weft_stream_close(&self->stream), 0);
    WEFT_RETURN();
}

Test(direct_files, a_stream_reads_into_memory_that_is_not_aligned)
{
    RUN(read_into_odd_memory(open_direct_sample()), .workers = 1);
}

WEFT_ASYNC(void, read_whole, ((weft_file, file)), (weft_stream stream; weft_bytes all;))
{
    WEFT_BEGIN;
    weft_stream_init(&self->stream, self->file);
    CHECK_AWAIT(weft_stream_read_to_end(&self->stream, &self->all, SIZE), SIZE);
    CHECK(is_sample(self->all.data, SIZE, 0));
    CHECK_EQ(weft_stream_close(&self->stream), 0);
    WEFT_RETURN();
}

Test(direct_files, a_stream_reads_to_the_end_as_its_buffer_grows)
{
    RUN(read_whole(open_direct_sample()), .workers = 1);
}

WEFT_ASYNC(void, read_past_the_end, ((weft_file, file)), (weft_buffer * buffer;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_buffer_acquire(&self->buffer, MIB), 0);
    CHECK_AWAIT(weft_file_read(self->file, self->buffer->data, MIB, 0), SIZE);
    CHECK(is_sample(self->buffer->data, SIZE, 0));
    weft_buffer_release(&self->buffer);
    WEFT_RETURN();
}

Test(direct_files, an_aligned_read_is_short_at_an_end_that_is_not_aligned)
{
    RUN(read_past_the_end(open_direct_sample()), .workers = 1);
}
