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
    /* Its reads and writes may hold their thread, so they leave the worker. */
    WEFT__BLOCKING = WEFT__FIRST_DRIVER_TRAIT << 1,
    /* A short receive proves that nothing is left. */
    WEFT__SHORT_READ_DRAINS = WEFT__FIRST_DRIVER_TRAIT << 2,
    /* A file whose reads may be in the page cache, never wait for a disk, or bypass the cache. */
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
    /* It came through a fork. */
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

/* One direction of a handle. Its home's lock guards it; with no home, the handle's lock does. */
struct weft__side {
    /* It changes only under both the handle's lock and that of the reactor which it names. */
    WEFT__ATOMIC(struct weft__reactor *) home;
    struct weft__request *first_waiting; /* the others are linked to it in a circle */
    uint32_t edges;                      /* counts the events that epoll has reported */
    uint32_t active;                     /* its requests that are past waiting, and not finished */
    /* The opcode that would block until epoll reports a change, or WEFT__NO_OPCODE. Another
     * opcode may fail, or succeed, where that one would block, so it makes an attempt of its own.
     */
    WEFT__ATOMIC(uint8_t) would_block_opcode;
    bool is_busy;       /* a request has the direction to itself */
    bool is_watched;    /* it is in its home's epoll set */
    bool has_exception; /* epoll has reported an error, a hang-up or urgent data */
    bool is_closed;     /* its last active request must release the handle */
};

/* The driver's part of a handle. A descriptor's number is also that of its slot, since the kernel
 * already hands those out densely. */
struct weft__slot {
    weft_io replica;            /* under the handle's lock: its first, or a replica's next */
    struct weft__list listed;   /* under the handle's lock: see `is_listed` */
    struct weft__side sides[2]; /* by enum weft__direction */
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

/* The driver's part of an operation. Its reactor's lock guards it, except that whoever has it
 * running may use `next`, `avoids_ring` and the operation without. */
struct weft__request {
    struct weft__blocking_call call; /* its `link` serves for whichever list the state names */
    struct weft__reactor *reactor;   /* constant */
    struct weft__side *side;         /* constant; NULL if it never waits for readiness */
    struct weft__request *next;      /* in a batch, or among the finished */
    uint32_t edges;                  /* its side's, when the last attempt began */
    uint16_t traits;                 /* constant: its handle's */
    int16_t cancel_error;            /* 0 until it is cancelled */

    /* These start as zero, which one store writes. */
    uint8_t state;             /* enum weft__request_state */
    uint8_t would_block_count; /* its attempts that would have blocked, up to a few */
    bool blocks;               /* constant: an attempt may hold its thread */
    bool is_listed;       /* constant: it is a user of its handle, and a close finds it there */
    bool holds_side;      /* it has set `is_busy` */
    bool avoids_ring;     /* the ring has refused it */
    bool releases_handle; /* it was the last on a side that is closed */
    struct weft__list on_handle;
};

/* Requests in order, linked by `next`. */
struct weft__chain {
    struct weft__request *first, **end;
};

/* How a reactor uses a ring, if it has one. */
struct weft__ring_methods {
    /* The owner, without the lock. Submits what it can of a batch, and gives the rest back. */
    struct weft__request *(*submit)(struct weft__reactor *reactor, struct weft__request *batch);
    /* With the lock held. Settles each request that has completed. */
    void (*reap)(struct weft__reactor *reactor);
    /* The owner, with the lock held. Asks the kernel to drop the cancelled ones of `on_ring`. */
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
    const struct weft__ring_methods *ring; /* constant, and NULL without a ring */

    /* Only the owner adds to this queue, without the lock. Whoever takes the lock empties it. */
    WEFT__ATOMIC(uint32_t) submitted, admitted;
    struct weft__request *submissions[WEFT__SUBMISSION_SLOTS];

    struct weft__lock lock;
    struct weft__list runnable, paused;
    struct weft__list on_ring; /* the requests on the ring that may take long */
    struct weft__chain finished;
    int64_t resume_at; /* when the paused become runnable */
    unsigned waiting;
    unsigned sides; /* that have their home here */
    bool has_ring_cancellations;

    /* Summaries that each holder of the lock leaves, so that the owner need not take it to ask. */
    WEFT__ATOMIC(int64_t) due_at; /* when there is work that no event will announce */
    WEFT__ATOMIC(bool) expects_events;

    WEFT__ATOMIC(bool) is_embedded; /* a host loop waits on the epoll set */
    struct weft__poller poller;     /* constant */

    uint32_t next_to_evict; /* the owner's: the slot at which a hand-over goes on */

    /* The owner's: what its last wait found, until its next poll. */
    bool has_waited;
    struct weft__events events;
};

_Static_assert(sizeof(struct weft__slot) <= sizeof((struct weft__handle *)0)->driver,
               "it must fit");
_Static_assert(WEFT__OLD_BACKLOG <= UINT16_MAX, "a request keeps its handle's traits in 16 bits");
_Static_assert(sizeof(struct weft__request) <= sizeof((struct weft__operation *)0)->driver,
               "it must fit");

static inline struct weft__slot *weft__slot_of(struct weft__handle *handle)
{
    return (struct weft__slot *)(void *)handle->driver;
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

/* For one of the handle's users. */
static inline int weft__descriptor_in(const struct weft__handle *handle)
{
    return (int)handle->number;
}

static inline int weft__descriptor_of(const struct weft__operation *operation)
{
    return weft__descriptor_in(operation->handle);
}

/* For one of the handle's users. */
static inline void weft__add_trait(struct weft__handle *handle, enum weft__posix_traits trait)
{
    weft__fetch_or(&handle->traits, trait, RELAXED);
}

/* For one of the handle's users. */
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
