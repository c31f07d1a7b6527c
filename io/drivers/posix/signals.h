/* Sets of signals, which are read from a signalfd, and the way to subscriptions. */
#pragma once

#include "io/core/control.h"
#include "io/drivers/posix/state.h"

/* For a set, it also blocks them in the calling thread. */
int weft__open_signals(weft_io *io, const struct weft__opening *opening);

ssize_t weft__attempt_signal(struct weft__operation *operation);
