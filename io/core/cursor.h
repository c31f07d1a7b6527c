/* A position in an array of iovecs ("parts"), for a vectored transfer that takes several system
 * calls. The array is the program's, so the cursor never changes it. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <weft/socket.h>

/* The most parts that one system call takes. */
#define WEFT__MOST_PARTS 1024

struct weft__cursor {
    const struct iovec *next; /* the first part that has bytes left */
    size_t count;             /* of parts from there on */
    size_t used;              /* bytes of that part that have moved */
};

/* The parts for one call. `parts` may point at `single`, so a slice must not be copied. */
struct weft__slice {
    const struct iovec *parts;
    size_t count, size;
    struct iovec single;
};

static inline void weft__cursor_advance(struct weft__cursor *cursor, size_t moved)
{
    cursor->used += moved;
    for (; cursor->count > 0 && cursor->used >= cursor->next->iov_len; cursor->count--)
        cursor->used -= cursor->next++->iov_len;
}

/* Starts a cursor at the first byte, and gives the parts' total size; or gives -EINVAL if that
 * does not fit a result. */
static inline ssize_t weft__cursor_init(struct weft__cursor *cursor, const struct iovec *parts,
                                        size_t count)
{
    ssize_t total = 0;

    for (size_t i = 0; i < count; i++) {
        if (__builtin_add_overflow(total, parts[i].iov_len, &total))
            return -EINVAL;
    }
    *cursor = (struct weft__cursor){parts, count, 0};
    weft__cursor_advance(cursor, 0);
    return total;
}

/* Fills in `slice` with as many of the next bytes as one system call can take, up to `limit`. */
static inline void weft__cursor_slice(const struct weft__cursor *cursor, size_t limit,
                                      struct weft__slice *slice)
{
    const struct iovec *next = cursor->next;

    if (cursor->count > 0 && (cursor->used > 0 || next->iov_len > limit)) {
        size_t left = next->iov_len - cursor->used;

        slice->size = left < limit ? left : limit;
        slice->single = (struct iovec){(char *)next->iov_base + cursor->used, slice->size};
        slice->parts = &slice->single;
        slice->count = 1;
        return;
    }
    slice->parts = next;
    slice->count = slice->size = 0;
    while (slice->count < cursor->count && slice->count < WEFT__MOST_PARTS &&
           next[slice->count].iov_len <= limit - slice->size)
        slice->size += next[slice->count++].iov_len;
}
