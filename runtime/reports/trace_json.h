/* Writing a trace. It shows each runtime as a process, and those are numbered from 1. */
#pragma once

#include "executor/trace.h"
#include "runtime/reports/printer.h"

/* Which lanes belong to workers that have served, which to spares, and which to other threads. */
struct weft__lane_names {
    unsigned workers, first_spare, spares, others;
};

struct weft__lane_names weft__lanes_of(const struct weft__registry *registry);

/* Names a process and its lanes. For process 1, which must come first, it also opens the trace. */
void weft__print_trace_lanes(struct weft__printer *out, unsigned process, const char *name,
                             const struct weft__lane_names *lanes);

struct weft__trace_part {
    struct weft__printer *out;
    unsigned process;
    const struct weft__recording *recording;
    size_t events_before; /* in the parts before this, so that no two arrows have one number */
};

/* Sorts the recording's events, and writes them. */
void weft__print_trace_events(const struct weft__trace_part *part);

/* Closes the trace, and returns 0 or the stream's first error. */
int weft__print_trace_end(struct weft__printer *out);
