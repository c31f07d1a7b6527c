/* The model's future: events in order of time, ties in order of arrival. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum event_kind {
    EVENT_WORKER_FREE,
    EVENT_JOB_READY,
};

struct event {
    uint64_t time, sequence;
    enum event_kind kind;
    unsigned subject;
};

struct events {
    struct event *heap;
    size_t count;
    uint64_t pushed;
};

/* The heap needs room for one event a worker and one a job. */
void events_push(struct events *events, uint64_t time, enum event_kind kind, unsigned subject);
struct event events_pop(struct events *events);
