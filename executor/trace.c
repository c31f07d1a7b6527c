/* Filling the lanes. Starting and stopping hold the registry's `trace.switching` lock. */
#include "executor/trace.h"

#include <stdlib.h>

static struct weft__lane *lane_of(struct weft__registry *registry, unsigned number)
{
    return number < registry->slot_count ? &registry->workers[number]->lane
                                         : &registry->trace.outside_lane;
}

static int begin_locked(struct weft__registry *registry, size_t memory)
{
    unsigned lanes = registry->slot_count + 1;
    size_t capacity = memory / lanes / sizeof(struct weft__event);

    if (registry->trace.events)
        return -EBUSY;
    if (capacity == 0)
        return -EINVAL;
    if (!(registry->trace.events = malloc(lanes * capacity * sizeof(struct weft__event))))
        return -ENOMEM;
    for (unsigned number = 0; number < lanes; number++) {
        struct weft__lane *lane = lane_of(registry, number);

        weft__lock(&lane->lock);
        lane->events = registry->trace.events + number * capacity;
        lane->capacity = capacity;
        lane->next = 0;
        lane->has_wrapped = false;
        weft__unlock(&lane->lock);
    }
    weft__store(&registry->is_tracing, true, RELAXED);
    return 0;
}

int weft__trace_begin(struct weft__registry *registry, size_t memory)
{
    weft__lock(&registry->trace.switching);
    int status = begin_locked(registry, memory);
    weft__unlock(&registry->trace.switching);
    return status;
}

/* Lanes close in order, so this one's events move down over memory that nobody writes now. */
static void close_lane(struct weft__lane *lane, struct weft__recording *recording)
{
    weft__lock(&lane->lock);
    const struct weft__event *events = lane->events;
    lane->events = NULL;
    weft__unlock(&lane->lock);

    size_t count = lane->has_wrapped ? lane->capacity : lane->next;

    if (lane->has_wrapped && events[lane->next].time > recording->whole_since)
        recording->whole_since = events[lane->next].time;
    memmove(recording->events + recording->count, events, count * sizeof *events);
    recording->count += count;
}

int weft__trace_end(struct weft__registry *registry, struct weft__recording *recording)
{
    weft__lock(&registry->trace.switching);
    weft__store(&registry->is_tracing, false, RELAXED);
    *recording = (struct weft__recording){.events = registry->trace.events};
    for (unsigned number = 0; recording->events && number <= registry->slot_count; number++)
        close_lane(lane_of(registry, number), recording);
    registry->trace.events = NULL;
    weft__unlock(&registry->trace.switching);
    return recording->events ? 0 : -ESRCH;
}

static void record(struct weft__lane *lane, const struct weft__event *event)
{
    weft__lock(&lane->lock);
    if (lane->events) {
        lane->events[lane->next++] = *event;
        if (lane->next == lane->capacity) {
            lane->next = 0;
            lane->has_wrapped = true;
        }
    }
    weft__unlock(&lane->lock);
}

static int64_t time_in(struct weft__registry *registry)
{
    return registry->trace.clock ? registry->trace.clock(registry) : weft__clock();
}

static struct weft__event describe(struct weft__registry *registry, enum weft__event_kind kind,
                                   unsigned lane, struct weft__task *task)
{
    struct weft__event event = {
        .task = (uintptr_t)task, .lane = (uint16_t)lane, .kind = (uint8_t)kind};
    const char *name = weft__task_name(task);

    memcpy(event.name, name, strnlen(name, WEFT_TASK_NAME_MAX));
    event.time = time_in(registry);
    return event;
}

void weft__trace_wake(struct weft__registry *registry, unsigned lane, struct weft__task *task)
{
    struct weft__event event = describe(registry, WEFT__EVENT_WAKE, lane, task);

    record(lane_of(registry, lane), &event);
}

void weft__trace_steal(struct weft__worker *thief, const struct weft__worker *victim,
                       struct weft__task *task)
{
    struct weft__event event = describe(thief->registry, WEFT__EVENT_STEAL, victim->number, task);

    record(&thief->lane, &event);
}

struct weft__event weft__trace_poll_begins(struct weft__worker *worker, struct weft__task *task)
{
    struct weft__event event = describe(worker->registry, WEFT__EVENT_POLL, worker->number, task);
    const weft__frame *frame = weft__program_frame(task);

    event.resumed = frame->function;
    event.line = frame->line ? frame->line : frame->function->line;
    worker->wakes_until_sample = 0;
    return event;
}

void weft__trace_poll_ended(struct weft__worker *worker, struct weft__event *event)
{
    event->duration = time_in(worker->registry) - event->time;
    record(&worker->lane, event);
}
