/* Terminals and pseudo-terminals. */
#pragma once

#include "io/core/control.h"

int weft__open_terminal(weft_io *master, weft_io *slave);
int weft__control_terminal(int terminal, const struct weft__control *control);
