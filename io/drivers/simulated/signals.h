/* The signals of a simulated program. Only the test sends any. */
#pragma once

#include "io/drivers/simulated/world.h"

enum signal_effect {
    SIGNAL_IS_HARMLESS, /* the program has it, or ignores it */
    SIGNAL_KILLS,
    SIGNAL_STOPS,
    SIGNAL_IS_UNKNOWN,
};

int weft__sim_open_signals(struct weft__machine *machine, weft_io *io,
                           const struct weft__opening *opening);

/* Gives the signal to each handle that awaits it. Any other effect is left to the caller. */
enum signal_effect weft__sim_send_signal(struct weft__machine *machine, int number);
