/* What the POSIX drivers keep for each handle, each operation and each worker. reactor.h says how
 * they work together. */
#pragma once

#include "blocking/pool.h"
#include "io/core/driver.h"
#include "io/core/handle.h"
#include "io/drivers/posix/poller.h"

enum weft__posix_traits {
    /* epoll says when its reads and writes are worth trying. */
    WEFT__POLLABLE = WEFT__FIRST_DRIVER_TRAIT << 0,
    /* Its reads and writes may block their thread, so they go to a ring or the blocking pool. */
    WEFT__BLOCKING = WEFT__FIRST_DRIVER_TRAIT << 1,
    /* A receive that leaves room in its buffer proves that the socket is empty. */
    WEFT__SHORT_READ_DRAINS = WEFT__FIRST_DRIVER_TRAIT << 2,
    /* A file has at most one of these: its reads go through the page cache, never wait for a disk
     * (tmpfs), or bypass the cache (O_DIRECT). */
    WEFT__CACHED = WEFT__FIRST_DRIVER_TRAIT << 3,
    WEFT__IN_MEMORY = WEFT__FIRST_DRIVER_TRAIT << 4,
    WEFT__DIRECT = WEFT__FIRST_DRIVER_TRAIT << 5,
    /* It stands in for another handle on one worker: see replica.h. */
    WEFT__REPLICA = WEFT__FIRST_DRIVER_TRAIT << 6,

    /* It is a subscription to signals: see subscriptions.h. */
    WEFT__SUBSCRIPTION = WEFT__FIRST_DRIVER_TRAIT << 7,
    /* It is an inotify instance, whose last close waits for the kernel's other processors. */
    WEFT__INOTIFY = WEFT__FIRST_DRIVER_TRAIT << 8,

    /* A handle may gain or lose these while it is open. */

    /* The program may have duplicated its descriptor, locked it, or made it linger. */
    WEFT__EXPOSED = WEFT__FIRST_DRIVER_TRAIT << 9,
    /* This process is a forked child, and the handle was opened before the fork. */
    WEFT__INHERITED = WEFT__FIRST_DRIVER_TRAIT << 10,
    /* Its file was truncated, which makes some file systems write it out at its last close. */
    WEFT__TRUNCATED = WEFT__FIRST_DRIVER_TRAIT << 11,
    /* Its socket was made blocking for a child: see weft__make_socket_blocking. */
    WEFT__MADE_BLOCKING = WEFT__FIRST_DRIVER_TRAIT << 12,
    /* An adopted listener whose backlog may hold connections from before it had TCP_NODELAY. */
    WEFT__OLD_BACKLOG = WEFT__FIRST_DRIVER_TRAIT << 13,
};

/* An attempt gives this when it had no effect and should be made again. No errno is so large. */
#define WEFT__ATTEMPT_AGAIN (-4096)

#define WEFT__NO_OPCODE WEFT__OPCODE_COUNT

/* One direction of a handle. The lock of its home guards it, or the handle's lock if it has no
 * home. */
struct weft__side {
    /* To set or clear this, a thread holds both the handle's lock and that reactor's. */
    WEFT__ATOMIC(struct weft__reactor *) home;
    struct weft__request *first_waiting; /* the other waiters follow in a circular list */
    uint32_t event_count;                /* how many events epoll has reported */
    uint32_t active;                     /* its requests that are neither waiting nor finished */
    /* The opcode that would block until epoll reports a change, or WEFT__NO_OPCODE. A request with
     * another opcode may fail or succeed where that one would block, so it makes its own
     * attempt. */
    WEFT__ATOMIC(uint8_t) would_block_opcode;
    bool is_busy;       /* a request has the direction to itself */
    bool is_registered; /* it is in its home's epoll set */
    bool has_exception; /* epoll has reported an error, a hang-up or urgent data */
    bool is_closed;     /* its last active request must drop a reference to the handle */
};

/* The driver's private state in a handle. A handle's slot has the number of its descriptor, since
 * the kernel already hands those out densely.
 *
 * A close must not free the descriptor while a request is using it. There are two ways to prevent
 * that, because the usual request cannot afford the handle's lock or its reference count:
 *
 * - A request that never blocks takes no reference. If a close finds its side with active requests,
 *   the close takes one reference for them all, and the last of them drops it.
 * - A request that may block or has no side, and a reservation, takes a reference of its own. It
 *   also joins `retainers`, where a close finds it in order to cancel it. */
struct weft__posix_handle {
    weft_io next_replica;        /* under the handle's lock: see replica.h */
    struct weft__list retainers; /* under the handle's lock */
    struct weft__side sides[2];  /* by enum weft__direction */
};

enum weft__request_state {
    WEFT__SUBMITTED, /* in its reactor's submission queue */
    WEFT__WAITING,   /* on its side, for an event */
    WEFT__RUNNABLE,  /* on its reactor's list of those to attempt */
    WEFT__PAUSED,    /* on its reactor's list of those to attempt later */
    WEFT__RUNNING,   /* with a thread or a ring that is attempting it */
    WEFT__OFFLOADED, /* with the blocking pool */
    WEFT__FINISHED,
};

/* The driver's private state in an operation. The lock of its reactor guards it. While it is
 * RUNNING, the thread that took it may use `next`, `avoids_ring` and the operation without that
 * lock. */
struct weft__request {
    /* `call.link` also links it into the list that its state names. */
    struct weft__blocking_call call;
    struct weft__reactor *reactor; /* constant */
    struct weft__side *side;       /* constant; NULL if it never waits for readiness */
    struct weft__request *next;    /* in a batch, or among the finished */
    uint32_t events_seen;          /* its side's `event_count` when the last attempt began */
    uint16_t traits;               /* constant: its handle's */
    int16_t cancel_error;          /* 0 until it is cancelled */

    /* init_request zeroes these with one store. */
    uint8_t state;                   /* enum weft__request_state */
    uint8_t would_block_count;       /* its attempts that would have blocked, up to a few */
    bool blocks;                     /* constant: an attempt may block its thread */
    bool retains_handle;             /* constant: it has a reference, and is in `retainers` */
    bool is_exclusive;               /* constant: it needs its side to itself, and sets `is_busy` */
    bool avoids_ring;                /* the io_uring has refused it */
    bool releases_handle;            /* it was the last active request of a closed side */
    struct weft__list retainer_link; /* under the handle's lock */
};

/* Requests in order, linked by `next`. */
struct weft__chain {
    struct weft__request *first, **end;
};

/* How a reactor uses its io_uring, if it has one. */
struct weft__uring_methods {
    /* The owner, without the lock. Submits what it can of a batch, and gives the other requests
     * back. */
    struct weft__request *(*submit)(struct weft__reactor *reactor, struct weft__request *batch);
    /* Any thread, with the lock held. Ends the attempt of each request that the kernel has
     * completed. */
    void (*reap)(struct weft__reactor *reactor);
    /* The owner, with the lock held. Asks the kernel to cancel each request in `on_ring` that has a
     * `cancel_error`. */
    void (*cancel)(struct weft__reactor *reactor);
    void (*destroy)(struct weft__reactor *reactor);
};

/* The models shorten this. */
#ifndef WEFT__SUBMISSION_SLOTS
#define WEFT__SUBMISSION_SLOTS 256
#endif

/* One worker's driver. `lock` guards each field that is not marked. */
struct weft__reactor {
    struct weft__io_driver base;
    const struct weft__uring_methods *ring; /* constant, and NULL without a ring */

    /* The submission queue. Only the owner adds to it, and needs no lock for that. Whoever takes
     * the lock empties it. */
    WEFT__ATOMIC(uint32_t) submitted, admitted;
    struct weft__request *submissions[WEFT__SUBMISSION_SLOTS];

    struct weft__lock lock;
    struct weft__list runnable, paused;
    struct weft__list on_ring;   /* the requests on the ring that may take long */
    struct weft__chain finished; /* the next unlock hands these to its caller */
    int64_t resume_at;           /* when the paused requests become runnable */
    unsigned waiting;            /* how many requests wait for an event */
    unsigned sides;              /* how many sides have their home here */
    bool has_ring_cancellations;

    /* Each thread updates these as it drops the lock, so that the owner can read them without
     * it. */
    WEFT__ATOMIC(int64_t) due_at; /* when there is work that no event will announce */
    WEFT__ATOMIC(bool) expects_events;

    WEFT__ATOMIC(bool) is_embedded; /* a host loop waits on the epoll set */
    struct weft__poller poller;     /* constant */

    uint32_t next_to_evict; /* the owner's: the slot at which hand_over resumes its scan */

    /* Only the owner touches these. A wait leaves its events here for the next poll to dispatch. */
    bool has_waited;
    struct weft__events events;
};

_Static_assert(sizeof(struct weft__posix_handle) <= sizeof((struct weft__handle *)0)->driver,
               "it must fit");
_Static_assert(WEFT__OLD_BACKLOG <= UINT16_MAX, "a request keeps its handle's traits in 16 bits");
_Static_assert(sizeof(struct weft__request) <= sizeof((struct weft__operation *)0)->driver,
               "it must fit");

static inline struct weft__posix_handle *weft__posix_handle_of(struct weft__handle *handle)
{
    return (struct weft__posix_handle *)(void *)handle->driver;
}

static inline struct weft__request *weft__request_of(struct weft__operation *operation)
{
    return (struct weft__request *)(void *)operation->driver;
}

static inline struct weft__operation *weft__operation_of(struct weft__request *request)
{
    return WEFT__CONTAINER(request, struct weft__operation, driver);
}

static inline struct weft__request *weft__request_at(struct weft__list *link)
{
    return WEFT__CONTAINER(link, struct weft__request, call.link);
}

/* The caller must be keeping the handle alive. */
static inline int weft__descriptor_in(const struct weft__handle *handle)
{
    return (int)handle->number;
}

static inline int weft__descriptor_of(const struct weft__operation *operation)
{
    return weft__descriptor_in(operation->handle);
}

/* The caller must be keeping the handle alive. */
static inline void weft__add_trait(struct weft__handle *handle, enum weft__posix_traits trait)
{
    weft__fetch_or(&handle->traits, trait, RELAXED);
}

/* The caller must be keeping the handle alive. */
static inline void weft__remove_trait(struct weft__handle *handle, enum weft__posix_traits trait)
{
    weft__fetch_and(&handle->traits, ~(uint32_t)trait, RELAXED);
}

static inline void weft__chain_init(struct weft__chain *chain)
{
    chain->first = NULL;
    chain->end = &chain->first;
}

static inline void weft__chain_append(struct weft__chain *chain, struct weft__request *request)
{
    request->next = NULL;
    *chain->end = request;
    chain->end = &request->next;
}

/* Appends requests that are linked already, or none. */
static inline void weft__chain_extend(struct weft__chain *chain, struct weft__request *first)
{
    for (*chain->end = first; *chain->end;)
        chain->end = &(*chain->end)->next;
}

/* Turns the result of a system call into a value or a negative errno. */
static inline ssize_t weft__system_result(ssize_t result)
{
    return result < 0 ? -errno : result;
}

static inline int weft__system_status(int result)
{
    return result < 0 ? -errno : result;
}
