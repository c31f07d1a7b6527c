/* Starting and ending programs. simulation.h has their states. */
#pragma once

#include "simulation/simulation.h"

/* The `choose_driver` method of every program's runtime. */
int weft__program_choose_driver(struct weft__test *test, struct weft__backend *backend,
                                const char **problem);

/* Makes `program`, which has its methods and its seed, the host's, and builds its runtime. It
 * destroys the program if that fails. */
int weft__program_build(struct program *program, struct weft_host *host,
                        const weft_runtime_options *options, weft_runtime **runtime);

/* Powers on a host that has no program, and starts its call. Returns 0 or a negative errno. */
int weft__program_start(struct weft_host *host);

/* Moves a program on towards its end, if its tasks allow that. It may be gone afterwards. */
void weft__program_check(struct program *program);

/* Cancels all of its tasks. */
void weft__program_cancel(struct program *program);

/* Kills the host's program, if it has one. The caller is none of its tasks. */
void weft__program_kill(struct weft_host *host, bool cuts_power);

/* Frees a killed program. */
void weft__program_discard(struct program *program);
