/* A handle's life: opening, use by operations, and closing. */
#include "io/handle.h"

#include "io/epoll/driver.h"
#include "io/operation.h"
#include "io/uring/acceptor.h"
#include "io/uring/receiver.h"

#include <unistd.h>

static struct weft__backend *current_backend(void)
{
    return weft__here ? weft__backend_of(weft__here->host) : NULL;
}

static int install(weft_io *io, int descriptor, unsigned traits, bool is_shared)
{
    struct weft__handle *handle = weft__inject_shortage() ? NULL : weft__handle_reserve(descriptor);

    if (!handle)
        return -ENOMEM;
    weft__lock(&handle->lock);
    if (handle->users > 0) {
        weft__unlock(&handle->lock);
        return -EEXIST;
    }
    if (++handle->generation == 0)
        handle->generation = 1;
    handle->users = 1;
    handle->descriptor = descriptor;
    handle->traits = (uint8_t)traits;
    handle->is_shared = is_shared;
    handle->is_polled = handle->is_drained = false;
    handle->short_messages = 0;
    weft__store(&handle->is_read_ahead, false, RELAXED);
    weft__list_init(&handle->operations);
    weft__store(&handle->has_exception, false, RELAXED);
    weft__store(&handle->backend, current_backend(), RELAXED);
    weft__store(&handle->is_open, true, RELAXED);
    *io = weft__handle_name(handle);
    weft__unlock(&handle->lock);
    return 0;
}

int weft__handle_adopt(weft_io *io, int descriptor, unsigned traits)
{
    *io = (weft_io){0};
    return install(io, descriptor, traits, true);
}

int weft__handle_open(weft_io *io, int descriptor, unsigned traits)
{
    *io = (weft_io){0};
    if (descriptor < 0)
        return descriptor;

    int status = install(io, descriptor, traits, false);
    if (status < 0)
        close(descriptor);
    return status;
}

int weft__handle_open_pair(weft_io *first, weft_io *second, const int descriptors[2],
                           unsigned traits)
{
    int status = weft__handle_open(first, descriptors[0], traits);

    if (status < 0) {
        close(descriptors[1]);
    } else if ((status = weft__handle_open(second, descriptors[1], traits)) < 0) {
        weft_io_close(*first);
        *first = (weft_io){0};
    }
    return status;
}

/* The record is free before the kernel can give the number out again. */
WEFT__OUT_OF_LINE static int dispose(struct weft__handle *handle)
{
    struct weft__acceptor *acceptor = handle->acceptor;
    int descriptor = handle->descriptor;

    if (handle->poller)
        weft__epoll_forget(handle);
    if (handle->receiver)
        weft__receiver_destroy(handle->receiver);
    handle->acceptor = NULL;
    handle->receiver = NULL;
    /* Pairs with weft__handle_walk, after which the runtime's memory may go. */
    weft__store(&handle->backend, NULL, RELEASE);
    weft__unlock(&handle->lock);
    if (acceptor)
        weft__acceptor_destroy(acceptor);
    /* Linux has closed it even if it says that it was interrupted. */
    return close(descriptor) < 0 && errno != EINTR ? -errno : 0;
}

int weft__handle_release_locked(struct weft__handle *handle)
{
    if (weft__unlikely(--handle->users == 0))
        return dispose(handle);
    weft__unlock(&handle->lock);
    return 0;
}

bool weft__handle_is_ours(weft_io io)
{
    const struct weft__handle *handle = weft__handle_at((uint32_t)io.id);

    return handle && weft__here && weft__load(&handle->backend, RELAXED) == current_backend();
}

struct weft__handle *weft__handle_retain(weft_io io)
{
    struct weft__handle *handle = weft__handle_lock(io);

    if (handle) {
        handle->users++;
        weft__unlock(&handle->lock);
    }
    return handle;
}

void weft__handle_release(struct weft__handle *handle)
{
    weft__lock(&handle->lock);
    weft__handle_release_locked(handle);
}

static struct weft__operation *operation_of(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct weft__operation, on_handle);
}

static int admit(struct weft__handle *handle, struct weft__operation *operation)
{
    const struct weft__operation_kind *kind = operation->kind;
    struct weft__backend *owner = weft__load(&handle->backend, RELAXED), *own = current_backend();

    if (weft__unlikely(owner != own)) {
        if (owner)
            return -EXDEV;
        weft__store(&handle->backend, own, RELAXED);
    }
    operation->holds = kind->is_exclusive && handle->traits & WEFT__STREAM ? kind->events : 0;
    if (weft__unlikely(handle->busy & operation->holds))
        return -EBUSY;
    handle->busy |= operation->holds;
    if (weft__unlikely(!kind->is_exclusive) && weft__operation_events(operation) & POLLIN)
        handle->is_polled = true;
    handle->users++;
    operation->handle = handle;
    operation->descriptor = handle->descriptor;
    operation->task = weft__here->task;
    operation->sleeps_for = 0;
    weft__list_append(&handle->operations, &operation->on_handle);
    return 0;
}

int weft__handle_enter(weft_io io, struct weft__operation *operation)
{
    struct weft__handle *handle = weft__handle_lock(io);

    if (weft__unlikely(!handle))
        return -EBADF;

    int status = admit(handle, operation);
    weft__unlock(&handle->lock);
    return status;
}

void weft__handle_leave(struct weft__operation *operation)
{
    struct weft__handle *handle = operation->handle;

    weft__lock(&handle->lock);
    handle->busy &= (uint8_t)~operation->holds;
    weft__list_remove(&operation->on_handle);
    weft__handle_release_locked(handle);
}

void weft__handle_signal(struct weft__handle *handle, unsigned events)
{
    /* Pairs with the load before an attempt, which then sees `has_exception`. */
    weft__store(&handle->edges, weft__load(&handle->edges, RELAXED) + 1, RELEASE);
    WEFT__LIST_EACH(link, &handle->operations) {
        struct weft__operation *operation = operation_of(link);

        if (operation->sleeps_for & events) {
            operation->sleeps_for = 0;
            weft__task_wake(operation->task);
        }
    }
}

bool weft__handle_has_sleeper(const struct weft__handle *handle)
{
    WEFT__LIST_EACH(link, &handle->operations) {
        if (operation_of(link)->sleeps_for)
            return true;
    }
    return false;
}

/* Each woken task withdraws its own operation. */
static int close_locked(struct weft__handle *handle)
{
    weft__store(&handle->is_open, false, RELAXED);
    WEFT__LIST_EACH(link, &handle->operations)
        weft__task_wake(operation_of(link)->task);
    if (handle->acceptor)
        weft__acceptor_stop(handle);
    if (handle->receiver)
        weft__receiver_close(handle);
    return weft__handle_release_locked(handle);
}

int weft_io_close(weft_io io)
{
    struct weft__handle *handle = weft__handle_lock(io);

    return handle ? close_locked(handle) : -EBADF;
}

static void close_leftover(struct weft__handle *handle, void *has_met_any)
{
    *(bool *)has_met_any = true;
    if (weft__load(&handle->is_open, RELAXED))
        close_locked(handle);
    else
        weft__unlock(&handle->lock);
}

void weft__handle_close_all(const struct weft__backend *backend)
{
    /* Another thread may be in a call that does not wait, and be left to dispose of a handle. */
    for (bool has_met_any = true; has_met_any;) {
        has_met_any = false;
        weft__handle_walk(backend, close_leftover, &has_met_any);
        if (has_met_any)
            weft__thread_yield();
    }
}

int weft_io_descriptor(weft_io io)
{
    struct weft__handle *handle = weft__handle_lock(io);

    if (!handle)
        return -EBADF;

    int descriptor = handle->descriptor;
    handle->is_shared = true;
    handle->users++;
    weft__receiver_stop(handle);
    weft__handle_release_locked(handle);
    return descriptor;
}
