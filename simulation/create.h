/* The end of a simulation, in the steps that a sweep needs. */
#pragma once

#include "simulation/simulation.h"

static inline struct simulation *weft__simulation_of(const weft_runtime *runtime)
{
    return weft__program_of(&runtime->registry.shared)->host->simulation;
}

/* Cancels every host's program, and kills those that do not end. No program starts afterwards. */
void weft__simulation_stop_hosts(struct simulation *simulation);
