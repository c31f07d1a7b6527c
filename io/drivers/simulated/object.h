/* What a simulated handle names, and the operations that wait on it. */
#pragma once

#include "io/core/control.h"
#include "io/drivers/simulated/world.h"

enum outcome {
    FINISHED,   /* the operation has its result */
    MUST_WAIT,  /* the object attempts it again after each change */
    IS_UNDERWAY /* it cannot be cancelled, and an event completes it */
};

/* It starts a block from malloc, which is freed when its handle is closed. */
struct object {
    const struct object_methods *methods;
    struct weft__machine *machine;
    weft_io io;
    bool is_stream;
    struct weft__list in_machine, in_changed;
    struct weft__list waiting;          /* requests, oldest first */
    struct weft__operation *holders[2]; /* of each direction of a stream */
};

struct object_methods {
    enum outcome (*attempt)(struct object *object, struct weft__operation *operation);
    unsigned (*readiness)(struct object *object); /* a mask of enum weft_readiness */
    int (*control)(struct object *object, const struct weft__control *control);
    void (*close)(struct object *object);
};

/* The driver's part of an operation. */
struct request {
    struct weft__list in_object;
    struct object *object;     /* on which it waits, or NULL */
    uint32_t other_generation; /* of a copy's other handle */

    /* For a call that is underway on a disk. */
    struct weft__machine *machine;
    struct inode *synced;
    struct stamp began;
};

static inline struct request *weft__sim_request_of(struct weft__operation *operation)
{
    return (struct request *)(void *)operation->driver;
}

static inline enum outcome weft__sim_finish(struct weft__operation *operation, ssize_t result)
{
    operation->result = result;
    return FINISHED;
}

/* Makes a zeroed object of `size` bytes with a handle, for the machine whose task or job calls.
 * Gives NULL without memory. */
struct object *weft__sim_object_create(struct weft__machine *machine, size_t size,
                                       const struct object_methods *methods, unsigned traits);

/* Gives the object that a copy names as its other handle, or NULL if that has been closed. */
struct object *weft__sim_other_object(struct weft__operation *operation);

/* Says that the operations which wait on the object may be able to go on. NULL is ignored. */
static inline void weft__sim_mark_changed(struct object *object)
{
    if (object && !weft__list_is_empty(&object->waiting) &&
        weft__list_is_empty(&object->in_changed))
        weft__list_append(&object->machine->world->changed, &object->in_changed);
}

/* Attempts the waiting operations of each changed object, until none is left. */
void weft__sim_settle(struct weft__world *world);

/* Adds an operation that has its result to the history. The second then wakes its task. */
void weft__sim_note_result(struct weft__machine *machine, const struct weft__operation *operation);
void weft__sim_complete(struct weft__machine *machine, struct weft__operation *operation);

/* Closes all of a machine's handles, in the order that they were made, and wakes no task. */
void weft__sim_close_all(struct weft__machine *machine);

/* These are the seam's methods of the same names, for an operation that has a handle. */
bool weft__sim_submit_to_object(struct weft__operation *operation);
void weft__sim_cancel(struct weft__operation *operation, int error);
int weft__sim_control_object(struct weft__handle *handle, const struct weft__control *control);
void weft__sim_close(struct weft__handle *handle);
int weft__sim_destroy(struct weft__handle *handle);
