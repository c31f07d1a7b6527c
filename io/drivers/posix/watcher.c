/* The system calls on an inotify instance. */
#include "io/drivers/posix/watcher.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/pipes.h"

#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

static const struct {
    unsigned kind;
    uint32_t events;
} kinds[] = {
    {WEFT_CHANGE_CREATED, IN_CREATE},
    {WEFT_CHANGE_MODIFIED, IN_MODIFY},
    {WEFT_CHANGE_CLOSED, IN_CLOSE_WRITE},
    {WEFT_CHANGE_ATTRIBUTES, IN_ATTRIB},
    {WEFT_CHANGE_REMOVED, IN_DELETE | IN_DELETE_SELF},
    {WEFT_CHANGE_MOVED_FROM, IN_MOVED_FROM | IN_MOVE_SELF},
    {WEFT_CHANGE_MOVED_TO, IN_MOVED_TO},
    {WEFT_CHANGE_ENDED, IN_IGNORED},
    {WEFT_CHANGE_LOST, IN_Q_OVERFLOW},
};

enum {
    KINDS = sizeof kinds / sizeof *kinds,
    UNIT = sizeof(struct inotify_event), /* each event's size is a multiple of this */
    MOST_UNITS = 512,
};

int weft__open_watcher(weft_io *io)
{
    return weft__open_descriptor(io, inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                                 WEFT__PIPE_TRAITS | WEFT__INOTIFY);
}

int weft__end_watch(int watcher, int watch)
{
    return weft__system_status(inotify_rm_watch(watcher, watch));
}

ssize_t weft__attempt_watch(struct weft__operation *operation)
{
    uint32_t events = IN_EXCL_UNLINK;

    for (size_t i = 0; i < KINDS; i++)
        events |= operation->watch.kinds & kinds[i].kind ? kinds[i].events : 0;
    return weft__system_result(
        inotify_add_watch(weft__descriptor_of(operation), operation->watch.path, events));
}

/* Says whether the event is of a kind that programs know. An unmount is not, but ends its watch. */
static bool describe(const struct inotify_event *event, weft_change *change)
{
    unsigned kind = 0;

    for (size_t i = 0; i < KINDS; i++)
        kind |= event->mask & kinds[i].events ? kinds[i].kind : 0;
    if (kind == 0)
        return false;
    change->watch = event->wd;
    change->kind = kind;
    change->rename = event->cookie;
    change->is_directory = event->mask & IN_ISDIR;
    (void)snprintf(change->name, sizeof change->name, "%.*s", (int)event->len,
                   event->len ? event->name : "");
    return true;
}

/* The driver may take no event that the caller has no room for. A read of `count` units can give
 * no more than `count`. If the first event is longer, the smallest read that succeeds gives it
 * alone. */
ssize_t weft__attempt_read_changes(struct weft__operation *operation)
{
    _Alignas(struct inotify_event) char events[MOST_UNITS * UNIT];
    size_t room = operation->changes.count, units = room < MOST_UNITS ? room : MOST_UNITS,
           count = 0;
    ssize_t size;

    do
        size = weft__system_result(read(weft__descriptor_of(operation), events, units * UNIT));
    while (size == -EINVAL && ++units <= MOST_UNITS);
    if (size < 0)
        return size;
    for (ssize_t at = 0; at < size && count < room;) {
        const struct inotify_event *event = (const void *)(events + at);

        count += describe(event, &operation->changes.list[count]);
        at += (ssize_t)(UNIT + event->len);
    }
    return count > 0 ? (ssize_t)count : WEFT__ATTEMPT_AGAIN;
}
