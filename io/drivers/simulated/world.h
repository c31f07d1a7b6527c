/* The simulated driver stands in for the kernels of many machines and for the network between them.
 * One thread runs all of it, so nothing here takes a lock or makes a system call.
 *
 * - The world, in this file, has the clock, the machines and a queue of future events.
 * - An object (object.h) is what a handle names. It attempts operations, and keeps those that must
 *   wait. Sockets and pipes are in net/, and files in disk/.
 * - driver.c connects those to the seam of io/core/driver.h.
 *
 * Time passes only when the simulation fires the next events. Whatever an event or an operation
 * changes, it only marks the objects concerned. Their waiting operations are attempted again
 * afterwards, so no attempt ever runs inside another. */
#pragma once

#include "io/core/driver.h"
#include "io/drivers/simulated/history.h"

#include <weft/simulation.h>

#define WEFT__SIM_NAME_SIZE 64
#define WEFT__SIM_PORT_BUCKETS 64
#define WEFT__SIM_INSTANT_BITS 6

struct weft__world;

struct event {
    int64_t time;
    void (*fire)(struct weft__world *world, const struct event *event);
    void *subject; /* these two are for `fire` */
    uint64_t value;
    size_t next; /* the queue's own: the index of the next event of its batch, or of a vacancy */
};

/* Events that have the same time, in the order in which they were scheduled. */
struct event_batch {
    int64_t time;
    uint64_t order; /* breaks ties */
    size_t first;
};

/* One direction of the network between two machines. */
struct route {
    weft_network_options options; /* none is left at its default */
    int64_t busy_until;           /* with the packets that wait for its bandwidth */
    bool is_cut;                  /* by the test */
    int outages;                  /* that random faults have begun */
};

/* Places a change to a disk, or a sync, among the others. */
struct stamp {
    uint64_t number; /* of the change, or of the last one before the sync */
    int64_t time;    /* at which the change's call ends, or the sync began */
};

struct weft__machine {
    struct weft__world *world;
    unsigned number;
    char name[WEFT__SIM_NAME_SIZE];
    struct in6_addr ipv4, ipv6; /* the first is mapped */
    int64_t clock_offset;
    struct route *routes; /* by the destination's number */
    struct disk *disk;

    bool is_on;
    uint32_t crashes; /* a connection from before the latest is forgotten */

    /* These are the running program's. */
    struct weft__io_driver *driver; /* NULL if there is none */
    struct weft__list objects;
    struct weft__list ports[WEFT__SIM_PORT_BUCKETS]; /* the bound sockets, by their port */
    uint16_t last_port;
    uint64_t blocked_signals;
    struct weft__list in_awake;
};

struct weft__world {
    int64_t now, first_instant;
    struct weft__random random;
    struct history history;
    bool lacks_memory; /* something was dropped, so the run must end */

    struct event *events; /* in no order; its block also holds `batches` */
    size_t event_count, event_capacity, first_vacancy;
    struct event_batch *batches; /* a binary heap */
    size_t batch_count;
    uint64_t batches_made;
    size_t latest_events[1 << WEFT__SIM_INSTANT_BITS]; /* indices, by a hash of their time */

    struct weft__machine **machines;
    unsigned machine_count;
    weft_network_options network; /* for the routes of later machines */

    struct weft__list changed; /* objects whose waiting operations may now go on */
    struct weft__list awake;   /* machines that may have tasks to run */
};

/* Makes the queue, or doubles it. Without memory it returns false, and marks the world. */
bool weft__sim_grow_events(struct weft__world *world);

/* Queues an event that has only its time, or gives NULL if there is no room. The queue grows while
 * it is only half full, so that a run which has lacked memory still has room for the events that
 * let its tasks end. */
struct event *weft__sim_add_event(struct weft__world *world, int64_t time);

/* Adds an event, and says whether there was room. It is inline because a call would copy the event
 * through the stack, which stalls the processor. */
static inline bool weft__sim_schedule(struct weft__world *world, struct event event)
{
    struct event *added = weft__sim_add_event(world, event.time);

    if (!added)
        return false;
    added->fire = event.fire;
    added->subject = event.subject;
    added->value = event.value;
    return true;
}

/* Removes the earliest event, of which there must be one. */
struct event weft__sim_take_event(struct weft__world *world);

static inline int64_t weft__sim_next_event(const struct weft__world *world)
{
    return world->event_count > 0 ? world->batches[0].time : WEFT__NEVER;
}

/* Draws an instant that is between two delays after `start`. */
int64_t weft__sim_draw_instant(struct weft__world *world, int64_t start, int64_t least,
                               int64_t most);

/* Gives a number from 0 to `most`, which is below UINT64_MAX. */
static inline uint64_t weft__sim_draw_up_to(struct weft__world *world, uint64_t most)
{
    return weft__random_next(&world->random) % (most + 1);
}

static inline bool weft__sim_happens(struct weft__world *world, double chance)
{
    return chance > 0 && (double)(weft__random_next(&world->random) >> 11) < chance * 0x1p53;
}

/* Tells the simulation to look at the machine's queues. */
static inline void weft__sim_wake_machine(struct weft__machine *machine)
{
    if (weft__list_is_empty(&machine->in_awake))
        weft__list_append(&machine->world->awake, &machine->in_awake);
}

static inline size_t weft__sim_smaller(uint64_t first, size_t second)
{
    return first < second ? (size_t)first : second;
}
