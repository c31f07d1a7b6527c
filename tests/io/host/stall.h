/* A task that holds worker 0 in the kernel until the test lets it go. */
#pragma once

#include "io/host/host.h"

enum stall_kind {
    INTERRUPTIBLE,   /* As in a read, which the kernel can break off to run a ring's work. */
    UNINTERRUPTIBLE, /* As in a wait for a disk. */
};

struct stall {
    enum stall_kind kind;
    atomic_bool was_reached; /* Publishes what the task did before it got stuck. */
    int began[2], release[2];
    pending task;
};

/* Returns once the worker is stuck. */
void begin_stall(struct stall *stall, weft_runtime *runtime, enum stall_kind kind);
void end_stall(struct stall *stall);

/* The parts of begin_stall(), for a test whose own `task` calls get_stuck(). */
void prepare_stall(struct stall *stall, enum stall_kind kind);
void get_stuck(struct stall *stall);
void await_stall(struct stall *stall);
