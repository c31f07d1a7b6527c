/* When a runtime adds or retires a worker by itself. */
#pragma once

#include <stdint.h>

/* Set the bounds, and zero the rest. */
struct weft__resizer {
    unsigned minimum, maximum;
    unsigned overloaded_samples, underused_samples;
};

struct weft__demand {
    unsigned running; /* Workers, parked ones included. */
    unsigned parked;
    uint64_t backlog; /* Stealable tasks waiting, over all workers. */
};

enum weft__resize {
    WEFT__RESIZE_SHRINK = -1,
    WEFT__RESIZE_KEEP,
    WEFT__RESIZE_GROW,
};

/* Takes samples at a steady pace, and returns whether to add or retire one worker. */
enum weft__resize weft__policy_resize(struct weft__resizer *resizer, struct weft__demand demand);
