/* A trace is recorded into lanes. A lane is a ring buffer of events, and one row in the viewer.
 * Each worker has one, and all other threads share one. */
#pragma once

#include "base/lock.h"
#include "task/task.h"

enum weft__event_kind {
    WEFT__EVENT_WAKE,
    WEFT__EVENT_STEAL,
    WEFT__EVENT_POLL
};

struct weft__event {
    int64_t time, duration;
    uintptr_t task; /* only an identity: the task may have gone */
    const weft__function *resumed;
    uint32_t line;
    uint16_t lane; /* where it shows: for a steal, the victim's */
    uint8_t kind;  /* enum weft__event_kind */
    char name[WEFT_TASK_NAME_MAX + 1];
};

/* `lock` guards every field, so any thread can stop a trace without waiting for a poll to end. */
struct weft__lane {
    struct weft__lock lock;
    struct weft__event *events; /* NULL unless a trace is running */
    size_t capacity, next;
    bool has_wrapped;
};
