/* Signalling and reaping children. control.h describes each request. */
#pragma once

#include "io/drivers/posix/state.h"

int weft__signal_child(pid_t id, bool leads_group, int signal);
int weft__check_child(pid_t id);
int weft__reap_child(pid_t id, bool may_block);
int weft__detach_child(pid_t id);
