/* Putting descriptors into slots, and closing them. */
#include "io/drivers/posix/descriptor.h"

#include "base/linux/descriptor.h"
#include "io/drivers/posix/subscriptions.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* Freeing this many 512-byte blocks of a file takes about a tenth of a millisecond. */
    BLOCKS_WORTH_OFFLOADING = 2048
};

static void reset_requests(struct weft__posix_handle *posix)
{
    weft__list_init(&posix->retainers);
    for (struct weft__side *side = posix->sides; side <= &posix->sides[WEFT__OUTPUT]; side++) {
        /* A task that still has the id of the slot's previous handle may be reading these two
         * atomic fields. */
        weft__store(&side->home, NULL, RELAXED);
        weft__store(&side->would_block_opcode, WEFT__NO_OPCODE, RELAXED);
        side->first_waiting = NULL;
        side->active = 0;
        side->is_busy = side->is_registered = side->has_exception = side->is_closed = false;
    }
}

/* The program does not know a replica's descriptor, so a child that closes whatever it does not
 * need may give that number to another file. The child therefore keeps no replica. The new
 * generation ends the chain that leads here from the original handle. */
static void drop_replica_in_child(struct weft__handle *replica)
{
    weft__store(&replica->generation, (weft__load(&replica->generation, RELAXED) + 1) & ~1U,
                RELAXED);
    weft__handle_vacate(replica);
    close(weft__descriptor_in(replica));
}

/* A forked child has none of its parent's threads, but shares its epoll sets, which it must not
 * change. So each handle becomes one that no runtime has used yet. */
static void detach_handles_in_child(void)
{
    uint32_t number = 0;

    weft__forget_subscriptions();
    for (struct weft__handle *handle; (handle = weft__handle_next(&number)); number++) {
        if (weft__load(&handle->lock.state, RELAXED) != WEFT__UNLOCKED)
            weft__store(&handle->lock.state, WEFT__UNLOCKED, RELAXED);
        if (!handle->is_occupied || handle->methods != &weft__native_io)
            continue;
        weft__store(&handle->backend, NULL, RELAXED);
        weft__store(&handle->references, 1, RELAXED);
        weft__add_trait(handle, WEFT__INHERITED);
        reset_requests(weft__posix_handle_of(handle));
        if (weft__load(&handle->traits, RELAXED) & WEFT__REPLICA)
            drop_replica_in_child(handle);
    }
}

/* Returns 0 or -ENOMEM. Two threads may both register the handler, which does no harm. */
static int prepare_for_forks(void)
{
    static WEFT__ATOMIC(bool) is_prepared;

    if (weft__likely(weft__load(&is_prepared, RELAXED)))
        return 0;

    int error = pthread_atfork(NULL, NULL, detach_handles_in_child);
    if (error == 0)
        weft__store(&is_prepared, true, RELAXED);
    return -error;
}

static int occupy(weft_io *io, int descriptor, unsigned traits)
{
    struct weft__handle *handle =
        descriptor >= WEFT__NATIVE_SLOTS || weft__inject_shortage() || prepare_for_forks() < 0
            ? NULL
            : weft__handle_map_slot((uint32_t)descriptor);

    if (!handle)
        return -ENOMEM;

    struct weft__posix_handle *posix = weft__posix_handle_of(handle);
    weft__lock(&handle->lock);
    /* A forked child often closes what it inherited by number, without telling weft. */
    bool is_free =
        !handle->is_occupied || (weft__load(&handle->traits, RELAXED) & WEFT__INHERITED &&
                                 !weft__load(&handle->backend, RELAXED));
    if (is_free) {
        posix->next_replica = (weft_io){0};
        reset_requests(posix);
        *io = weft__handle_occupy(handle, (uint32_t)descriptor, &weft__native_io, traits);
    }
    weft__unlock(&handle->lock);
    return is_free ? 0 : -EEXIST;
}

int weft__open_descriptor(weft_io *io, int descriptor, unsigned traits)
{
    if ((descriptor = weft__new_descriptor(descriptor)) < 0)
        return descriptor;

    int status = occupy(io, descriptor, traits);
    if (status < 0)
        close(descriptor);
    return status;
}

int weft__open_descriptor_pair(weft_io *first, weft_io *second, const int descriptors[2],
                               unsigned traits)
{
    int status = weft__open_descriptor(first, descriptors[0], traits);

    if (status < 0) {
        close(descriptors[1]);
    } else if ((status = weft__open_descriptor(second, descriptors[1], traits)) < 0) {
        weft_io_close(*first);
        *first = (weft_io){0};
    }
    return status;
}

int weft__adopt_descriptor(weft_io *io, int descriptor, unsigned traits)
{
    return occupy(io, descriptor, traits | WEFT__EXPOSED);
}

int weft__share_descriptor(weft_io *io, int descriptor, unsigned traits)
{
    return weft__open_descriptor(io, fcntl(descriptor, F_DUPFD_CLOEXEC, WEFT__LOWEST_DESCRIPTOR),
                                 traits | WEFT__EXPOSED);
}

/* With SO_LINGER, the last close blocks until the peer has the bytes. Without it the kernel sends
 * the same bytes in the background, so this turns the option off. A linger time of zero asks for a
 * reset and never blocks, so it stays. */
static void stop_lingering(int socket)
{
    struct linger linger;
    int is_listener;

    if (getsockopt(socket, SOL_SOCKET, SO_LINGER, &linger, &(socklen_t){sizeof linger}) < 0 ||
        !linger.l_onoff || linger.l_linger == 0)
        return;
    /* A listener's close never waits, and a successor's connections must inherit the option. */
    if (getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &is_listener, &(socklen_t){sizeof(int)}) ==
            0 &&
        is_listener)
        return;
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){0}, sizeof linger);
}

struct late_close {
    struct weft__blocking_call call;
    int descriptor;
};

static void close_on_pool(struct weft__blocking_call *call)
{
    close(WEFT__CONTAINER(call, struct late_close, call)->descriptor);
}

static void free_late_close(struct weft__blocking_call *call)
{
    free(WEFT__CONTAINER(call, struct late_close, call));
}

/* Says whether the last close should move to the blocking pool. The last close of a deleted file
 * frees all its pages and blocks, and that of a truncated and rewritten file may start to write
 * them all. Delaying the close is safe only if no program can be waiting for it: either no path
 * leads to the file, or the descriptor can hold no lock and the file is not executable. */
static bool has_slow_last_close(int file, unsigned traits)
{
    struct stat status;

    /* In a child that a task has forked, the blocking pool is the parent's. */
    if (!(traits & (WEFT__CACHED | WEFT__IN_MEMORY | WEFT__DIRECT | WEFT__INOTIFY)) ||
        traits & WEFT__INHERITED || !weft__worker_context())
        return false;
    if (traits & WEFT__INOTIFY)
        return true;
    if (fstat(file, &status) < 0 || status.st_blocks < BLOCKS_WORTH_OFFLOADING)
        return false;
    return status.st_nlink == 0 ||
           ((traits & (WEFT__TRUNCATED | WEFT__EXPOSED)) == WEFT__TRUNCATED &&
            !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)));
}

static void close_later(int file)
{
    static const struct weft__blocking_call_methods methods = {close_on_pool, free_late_close};
    struct late_close *late = malloc(sizeof *late);

    if (late) {
        *late = (struct late_close){.call.methods = &methods, .descriptor = file};
        if (weft__blocking_submit_call(weft__here->shared->blocking, &late->call) == 0)
            return;
    }
    free(late);
    close(file);
}

int weft__posix_destroy(struct weft__handle *handle)
{
    int descriptor = weft__descriptor_in(handle);
    unsigned traits = weft__load(&handle->traits, RELAXED);

    if ((traits & (WEFT__NOT_SOCKET | WEFT__EXPOSED)) == WEFT__EXPOSED)
        stop_lingering(descriptor);
    if (traits & WEFT__SUBSCRIPTION)
        weft__unsubscribe(descriptor);
    /* The slot must be free before the kernel can give its number out again. */
    weft__handle_vacate(handle);

    /* A duplicate keeps the file open, so the close below is quick and still reports its error. The
     * blocking pool then closes the duplicate, which is the slow part. */
    int last = has_slow_last_close(descriptor, traits)
                   ? fcntl(descriptor, F_DUPFD_CLOEXEC, WEFT__LOWEST_DESCRIPTOR)
                   : -1;
    /* Linux has closed the descriptor even if close gives EINTR. */
    int status = close(descriptor) < 0 && errno != EINTR ? -errno : 0;

    if (last >= 0)
        close_later(last);
    return status;
}

/* A file system reports its delayed write errors to every close of the file. Another operation may
 * still hold the handle, and so close the original later. This therefore closes a duplicate too, in
 * order to learn of those errors. */
ssize_t weft__attempt_close(struct weft__operation *operation)
{
    struct weft__handle *handle = weft__handle_retain(operation->closed);
    int copy = -1;

    if (!handle)
        return -EBADF;
    if (handle->methods == &weft__native_io)
        copy = fcntl(weft__descriptor_in(handle), F_DUPFD_CLOEXEC, WEFT__LOWEST_DESCRIPTOR);

    int status = weft_io_close(operation->closed), first = weft__handle_release(handle);
    int last = copy >= 0 && close(copy) < 0 && errno != EINTR ? -errno : 0;
    return status ?: first ?: last;
}
