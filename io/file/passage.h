/* The handles that a copy inside the kernel holds from its start to its end, through operations
 * that are never performed. The copy makes its own system calls. Only its task touches this. */
#pragma once

#include "io/operation.h"

#include <weft/file.h>

enum weft__passage_end {
    WEFT__SOURCE,
    WEFT__SINK,
    WEFT__PIPE_READER,
    WEFT__PIPE_WRITER,
    WEFT__MOST_ENDS
};

struct weft__passage {
    struct weft__operation ends[WEFT__MOST_ENDS];
    unsigned count;
    unsigned waits; /* since bytes last moved */
    size_t size, moved;
};

/* Holds `count` handles, in the order of the ends, for a copy of `size` bytes. Returns 0, or the
 * error of weft__handle_enter with none held. */
int weft__passage_enter(struct weft__passage *passage, const weft_io *ends, unsigned count,
                        size_t size);

/* `progress` may be NULL. */
void weft__passage_leave(struct weft__passage *passage, size_t *progress);

bool weft__passage_is_closed(const struct weft__passage *passage);

/* Waits until the source can be read or the sink written, or any end is closed. Gives 0 or an
 * error. */
WEFT_ASYNC_DECLARE(int, weft__passage_wait,
                   ((struct weft__passage *, passage), (enum weft__passage_end, end)));

static inline size_t weft__passage_step(const struct weft__passage *passage, size_t most)
{
    return passage->size - passage->moved < most ? passage->size - passage->moved : most;
}

/* The result of a copy whose source has ended. */
static inline ssize_t weft__passage_at_end(const struct weft__passage *passage)
{
    return passage->size == WEFT_TO_END ? (ssize_t)passage->moved : -ENODATA;
}
