/* Adding, removing and notifying a region's observers. observer.h gives the protocol. */
#include "task/observer.h"

#include "base/futex.h"

/* Bits of an observer's state. */
enum {
    RELEASED = 1 << 0,    /* the canceller has finished with the observer */
    HAS_SLEEPER = 1 << 1, /* the region's task is blocked until RELEASED is set */
    /* The rest are for an awaited child. The thread that sets the second of these two cancels the
     * child's task. */
    ATTACHED = 1 << 2,
    CANCELLED = 1 << 3,
    HAS_REGION = 1 << 4, /* the child is cancelled with a region of its parent */
};

static struct weft__observer *observers_in(uintptr_t state)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return state & WEFT__REGION_CANCELLED ? NULL : (struct weft__observer *)state;
}

static void push(struct weft__observer **list, struct weft__observer *observer)
{
    weft__note_write(&observer->next);
    observer->next = *list;
    *list = observer;
}

static struct weft__observer *pop(struct weft__observer **list)
{
    struct weft__observer *observer = *list;

    if (observer) {
        weft__note_read(&observer->next);
        *list = observer->next;
    }
    return observer;
}

static void release(struct weft__observer *observer)
{
    /* Pairs with wait_for_release. A futex wake is harmless on memory that has gone. */
    if (weft__fetch_or(&observer->state, RELEASED, RELEASE) & HAS_SLEEPER)
        weft__futex_wake(&observer->state, 1);
}

WEFT__COLD static void wait_for_release(struct weft__observer *observer)
{
    /* Pairs with release. */
    for (uint32_t seen;
         !((seen = weft__fetch_or(&observer->state, HAS_SLEEPER, ACQUIRE)) & RELEASED);)
        weft__futex_wait(&observer->state, seen | HAS_SLEEPER, UINT64_MAX);
}

/* Cancels the linked regions that `observers` lead to, which all belong to one task, and moves the
 * other observers to `*pending`. The caller interrupts the task only afterwards, so that the
 * resulting poll finds all of those regions cancelled. */
static void mark_inner_regions(struct weft__observer *observers, int error,
                               struct weft__observer **pending)
{
    uintptr_t inherited = weft__state_for_error(error) | WEFT__REGION_INHERITED;

    for (struct weft__observer *observer; (observer = pop(&observers));) {
        if (observer->kind != WEFT__OBSERVER_LINK) {
            push(pending, observer);
            continue;
        }

        struct weft__region *region =
            WEFT__CONTAINER(observer, struct weft__region_link, observer)->region;
        struct weft__observer *inner = observers_in(weft__region_set_cancelled(region, inherited));

        while (inner)
            push(&observers, pop(&inner));
        release(observer);
    }
}

void weft__task_cancel_shallow(struct weft__task *task, int error, struct weft__observer **pending)
{
    uintptr_t before = weft__region_set_cancelled(&task->strand.root, weft__state_for_error(error));

    if (!(before & WEFT__REGION_CANCELLED)) {
        mark_inner_regions(observers_in(before), error, pending);
        weft__task_interrupt(task);
    }
}

static void notify_child(struct weft__awaited_child *child, int error,
                         struct weft__observer **pending)
{
    weft__note_write(&child->observer.error);
    child->observer.error = (int16_t)error;
    /* Pairs with weft__awaited_child_attach in both directions. */
    if (weft__fetch_or(&child->observer.state, CANCELLED, ACQ_REL) & ATTACHED)
        weft__task_cancel_shallow(child->task, error, pending);
}

void weft__observers_notify(struct weft__observer *pending, int error)
{
    for (struct weft__observer *observer; (observer = pop(&pending));) {
        if (observer->kind == WEFT__OBSERVER_SCOPE)
            weft__scope_on_cancel(observer, error, &pending);
        else
            notify_child(WEFT__CONTAINER(observer, struct weft__awaited_child, observer), error,
                         &pending);
        release(observer);
    }
}

static void propagate(struct weft__observer *observers, int error)
{
    struct weft__observer *pending = NULL;

    mark_inner_regions(observers, error, &pending);
    weft__observers_notify(pending, error);
}

bool weft__region_cancel(struct weft__region *region, int error)
{
    uintptr_t before = weft__region_set_cancelled(region, weft__state_for_error(error));

    if (weft__unlikely(observers_in(before)))
        propagate(observers_in(before), error);
    return !(before & WEFT__REGION_CANCELLED);
}

void weft__region_inherit(struct weft__region *region, int error)
{
    uintptr_t inherited = weft__state_for_error(error) | WEFT__REGION_INHERITED;

    propagate(observers_in(weft__region_set_cancelled(region, inherited)), error);
}

/* Gives the error of a region that the caller has seen to be cancelled. */
static int error_of(struct weft__region *region)
{
    /* Pairs with weft__region_set_cancelled, so that code which gets the error from this thread
     * sees what the canceller did first. */
    return weft__error_in_state(weft__load(&region->state, ACQUIRE));
}

static int add(struct weft__region *region, struct weft__observer *observer)
{
    uintptr_t seen = weft__load(&region->state, RELAXED);

    /* Pairs with weft__region_set_cancelled. */
    do {
        if (seen & WEFT__REGION_CANCELLED)
            return error_of(region);
        weft__note_write(&observer->next);
        observer->next = observers_in(seen);
    } while (!weft__cas(&region->state, &seen, (uintptr_t)observer, RELEASE, RELAXED));
    observer->is_listed = true;
    return 0;
}

int weft__observe(struct weft__region *region, struct weft__observer *observer,
                  enum weft__observer_kind kind)
{
    *observer = (struct weft__observer){.kind = (uint8_t)kind};
    return add(region, observer);
}

void weft__stop_observing(struct weft__context *here, struct weft__region *region,
                          struct weft__observer *observer)
{
    if (!observer->is_listed)
        return;

    uintptr_t seen = weft__load(&region->state, RELAXED);

    observer->is_listed = false;
    /* Only a canceller can make the exchange fail. */
    if (seen & WEFT__REGION_CANCELLED || !weft__cas(&region->state, &seen, 0, RELAXED, RELAXED)) {
        wait_for_release(observer);
        return;
    }

    struct weft__observer *rest = observers_in(seen), **place = &rest;

    while (*place != observer) {
        weft__assume(*place); /* a listed observer is in the list */
        place = &(*place)->next;
    }
    weft__note_write(place);
    *place = observer->next;
    seen = 0;
    /* Pairs with weft__region_set_cancelled. */
    if (rest && !weft__cas(&region->state, &seen, (uintptr_t)rest, RELEASE, RELAXED)) {
        propagate(rest, error_of(region));
        weft__task_interrupt(here->task);
    }
}

void weft__observe_alone(struct weft__region *region, struct weft__observer *observer,
                         enum weft__observer_kind kind)
{
    *observer = (struct weft__observer){.kind = (uint8_t)kind};
    weft__store(&region->state, (uintptr_t)observer, RELAXED);
}

void weft__stop_observing_alone(struct weft__region *region, struct weft__observer *observer)
{
    if (weft__load(&region->state, RELAXED) & WEFT__REGION_CANCELLED)
        wait_for_release(observer);
}

void weft__awaited_child_init(struct weft__awaited_child *child, struct weft__region *region)
{
    *child = (struct weft__awaited_child){
        .observer = {.kind = WEFT__OBSERVER_CHILD, .state = region ? HAS_REGION : 0}};

    int error = region ? add(region, &child->observer) : 0;
    if (error) {
        child->observer.error = (int16_t)error;
        weft__store(&child->observer.state, HAS_REGION | CANCELLED, RELAXED);
    }
}

void weft__awaited_child_attach(struct weft__awaited_child *child, struct weft__task *task)
{
    child->task = task;

    /* Pairs with notify_child in both directions. */
    uint32_t seen = weft__fetch_or(&child->observer.state, ATTACHED, ACQ_REL);

    if (seen & HAS_REGION)
        task->strand.root.location = WEFT__LOCATION_CHILD_TASK;
    if (seen & CANCELLED) {
        weft__note_read(&child->observer.error);
        weft__region_cancel(&task->strand.root, child->observer.error);
    }
}
