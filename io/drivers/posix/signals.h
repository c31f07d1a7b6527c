/* Signal sets, which are read from a signalfd. These also serve subscriptions, by passing them on
 * to subscriptions.h. */
#pragma once

#include "io/core/control.h"
#include "io/drivers/posix/state.h"

/* For a set, this also blocks the signals in the calling thread. */
int weft__open_signals(weft_io *io, const struct weft__opening *opening);

ssize_t weft__attempt_signal(struct weft__operation *operation);
