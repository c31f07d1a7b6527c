/* Running a simulation. */
#pragma once

#include "simulation/simulation.h"

/* Runs until the goal, and fails as a test's `run` method does. */
int weft__simulation_run(struct simulation *simulation, struct weft__goal *goal);
