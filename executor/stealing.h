/* Taking work from other workers. Only the thief's own thread may call these. */
#pragma once

#include "executor/registry.h"

/* Looks for a backlog that is worth taking. Says whether the worker now has work. */
bool weft__search(struct weft__worker *thief);

/* Takes waiting tasks from workers that are stuck, whatever their backlog. */
void weft__relieve_stuck(struct weft__worker *thief);
