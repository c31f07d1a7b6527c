/* Setting a stream up, and closing it. */
#include "io/stream/stream.h"

#include "base/sized.h"

_Static_assert(sizeof(struct weft__stream) <= sizeof(weft_stream), "programs reserve a fixed size");

void weft__stream_init(weft_stream *visible, weft_io io, const weft_stream_options *options)
{
    unsigned traits = weft__traits_of(io);
    bool is_valid = (traits == 0 || traits & (WEFT__STREAM | WEFT__NOT_SOCKET)) &&
                    !WEFT__HAS_UNKNOWN_FIELDS(options);

    *weft__stream_of(visible) =
        (struct weft__stream){.io = io,
                              .traits = (uint8_t)traits,
                              .flushes_on_read = options->flush_on_read,
                              .allows_unterminated = options->allow_unterminated,
                              .flaw = is_valid ? 0 : -EINVAL};
}

int weft_stream_close(weft_stream *visible)
{
    struct weft__stream *stream = weft__stream_of(visible);

    /* These pair with the release in weft__stream_unclaim. */
    if (weft__load(&stream->is_claimed[WEFT__READER], ACQUIRE) ||
        weft__load(&stream->is_claimed[WEFT__WRITER], ACQUIRE))
        return -EBUSY;

    int status = weft_io_close(stream->io);
    if (status == -EBADF && stream->is_shut)
        status = 0;
    if (stream->filter) {
        weft__bytes_clear(&stream->filter->incoming);
        weft__bytes_clear(&stream->filter->outgoing);
        stream->filter->methods->destroy(stream->filter);
    }
    weft__bytes_clear(&stream->input);
    weft__bytes_clear(&stream->output);
    *stream = (struct weft__stream){0};
    return status;
}
