/* Watching files, with inotify. */
#pragma once

#include "io/drivers/posix/state.h"

int weft__open_watcher(weft_io *io);
int weft__end_watch(int watcher, int watch);

ssize_t weft__attempt_watch(struct weft__operation *operation);
ssize_t weft__attempt_read_changes(struct weft__operation *operation);
