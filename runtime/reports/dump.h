/* The part of a task dump that is about one runtime. */
#pragma once

#include "runtime/reports/printer.h"
#include "task/context.h"

void weft__print_tasks(struct weft__printer *out, struct weft__shared *shared);
