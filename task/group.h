/* A scheduling group. It lasts as long as its runtime, and its tasks carry its number. */
#pragma once

#include "task/context.h"

struct weft_group {
    WEFT__ATOMIC(uint32_t) weight;

    /* Constant. */
    struct weft__shared *shared;
    uint32_t number;
    bool is_background;
    char name[WEFT_TASK_NAME_MAX + 1];
};
