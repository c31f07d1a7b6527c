/* The calls that watch files. */
#include "io/core/control.h"
#include "io/core/perform.h"

int weft_watcher_open(weft_watcher *watcher)
{
    return weft__open(&watcher->io, &(struct weft__opening){.kind = WEFT__OPEN_WATCHER});
}

WEFT_ASYNC_DEFINE(int, weft_watcher_add,
                  ((weft_watcher, watcher), (const char *, path), (unsigned, kinds)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (!self->path || self->kinds == 0 || self->kinds & ~(unsigned)WEFT_CHANGE_ANY)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->watcher.io, .opcode = WEFT__OP_WATCH,
                           .watch = {self->path, self->kinds});
}

int weft_watcher_remove(weft_watcher watcher, int watch)
{
    return weft__control(watcher.io,
                         &(struct weft__control){.kind = WEFT__END_WATCH, .watch = watch});
}

WEFT_ASYNC_DEFINE(int, weft_watcher_read,
                  ((weft_watcher, watcher), (weft_change *, changes), (size_t, count)),
                  (struct weft__operation operation;))
{
    WEFT_BEGIN;
    if (self->count == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__RETURN_PERFORMED(self->watcher.io, .opcode = WEFT__OP_READ_CHANGES,
                           .changes = {self->changes, self->count});
}
