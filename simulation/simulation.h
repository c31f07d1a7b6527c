/* A simulation joins two things: the simulated driver's world, which has the machines, and one
 * seeded scheduler, which polls the tasks of every machine's runtime.
 *
 * A host is a machine and the program that it runs. A program is one runtime, from one start of its
 * host, and goes through these states:
 *
 * 1. It runs, until its main call ends.
 * 2. It exits: its other tasks are cancelled, and after the last its runtime is taken apart.
 * 3. In either state it may be killed instead. Its handles are closed and its tasks are never
 *    polled again. They may still wait on a channel or a lock that the test shares among its
 *    hosts, so their memory is kept until the simulation ends.
 *
 * The first host is the test's own. Its runtime is the user's handle on the whole simulation, and
 * it has no main call. Only the thread that runs the simulation touches any of this. */
#pragma once

#include "io/drivers/simulated/world.h"
#include "runtime/reports/trace_json.h"
#include "runtime/runtime.h"
#include "runtime/testing/scheduler.h"
#include "simulation/timeline.h"

#include <weft/event.h>

/* It leaves room for a clock that is a year behind. */
#define WEFT__FIRST_SIMULATED_INSTANT ((int64_t)1 << 55)
#define WEFT__LARGEST_CLOCK_OFFSET WEFT_SECONDS(366 * 24 * 3600)

struct program {
    struct weft__test test;
    struct weft_host *host;
    weft_runtime *runtime;
    struct weft__task *main; /* NULL once it has ended, and for the test's host */
    bool is_exiting, is_cancelled;
    struct mappings *mappings;   /* NULL for the test's host */
    struct program *next_killed; /* in the simulation's list */
};

struct weft_host {
    struct weft__machine machine;
    struct simulation *simulation;
    struct program *program; /* NULL unless one is running or exiting */
    uint32_t starts;
    bool has_run;        /* a runtime of its own has had a driver */
    bool awaits_restart; /* it is waiting out its `restart_delay` */
    int result;          /* of the latest program */
    weft_notify ended;

    /* These are constant. */
    weft__call *call;
    weft_runtime_options options;
    weft_time restart_delay;
    bool is_reliable;
};

/* The trace of a program that has ended, or of any once the trace has stopped. */
struct finished_trace {
    struct finished_trace *next;
    const struct weft_host *host;
    struct weft__lane_names lanes;
    struct weft__recording recording;
};

struct simulation {
    struct weft__world world;
    struct weft__seeded_scheduler scheduler;
    int64_t next_timer; /* no later than any program's next timer */
    unsigned busy_polls;
    bool is_ending; /* no program may start */
    struct program *killed;
    struct timeline timeline;
    struct verdict *verdict; /* NULL unless a sweep is running its call */

    struct {
        size_t memory; /* for each program; 0 unless a trace is running */
        int64_t last_time;
        struct finished_trace *finished;
    } trace;
};

static inline struct weft_host *weft__host_at(const struct simulation *simulation, unsigned number)
{
    return WEFT__CONTAINER(simulation->world.machines[number], struct weft_host, machine);
}

#define FOR_EACH_HOST(host, simulation)                                      \
    for (struct weft_host *host = weft__host_at(simulation, 0); host;        \
         host = host->machine.number + 1 < (simulation)->world.machine_count \
                    ? weft__host_at(simulation, host->machine.number + 1)    \
                    : NULL)

static inline struct program *weft__program_of(const struct weft__shared *runtime)
{
    return WEFT__CONTAINER(((const weft_runtime *)(const void *)runtime)->test, struct program,
                           test);
}

/* Gives the host of the calling task, job or hook, or NULL outside a simulation. */
static inline struct weft_host *weft__calling_host(void)
{
    return weft__is_simulated() ? weft__program_of(weft__here->shared)->host : NULL;
}

/* Returns 0; -EPERM outside a simulation's tasks and jobs; or -EINVAL unless the host is of the
 * caller's. A hook is refused because it runs within another step, whose host it could kill. */
static inline int weft__check_host(const struct weft_host *host)
{
    const struct weft_host *caller = weft__calling_host();

    if (!caller || !weft__task_context())
        return -EPERM;
    return host && host->simulation == caller->simulation ? 0 : -EINVAL;
}

/* Adds an incident to the timeline, at the present time. */
static inline void weft__note_incident(struct simulation *simulation, struct incident incident)
{
    incident.elapsed = simulation->world.now - WEFT__FIRST_SIMULATED_INSTANT;
    weft__timeline_add(&simulation->timeline, incident);
}

/* A program's clock is set only when it is about to be read. */
static inline void weft__set_clock_of(struct program *program)
{
    const struct weft__machine *machine = &program->host->machine;

    weft__store(&program->test.registry->shared.virtual_time,
                machine->world->now + machine->clock_offset, RELAXED);
}
