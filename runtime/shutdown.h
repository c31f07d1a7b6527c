/* The first step of a cancelling shutdown, for a runtime that runs on one thread. */
#pragma once

#include "task/context.h"

/* Refuses spawns from outside, and cancels every task. */
void weft__cancel_all_tasks(struct weft__shared *shared);
