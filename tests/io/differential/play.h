/* Playing a sequence on one driver. */
#pragma once

#include "io/differential/sequence.h"

/* The kinds of fault that the comparison is meant to find. A play can imitate a driver with one. */
enum fault {
    NO_FAULT,
    READS_AHEAD, /* After a read, it takes one more byte from the kernel. */
    CLOSES_LATE, /* The descriptor outlives its handle. */
    SHUTS_DOWN_ON_CLOSE,
};

/* Plays on a new runtime, and stores what each step showed. It stops at one that hangs. */
void play(const struct sequence *sequence, weft_backend backend, enum fault fault,
          struct sight sights[STEPS]);
