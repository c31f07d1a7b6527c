/* Checks an HTTP reply of either version against its route. A wrong one ends the process. */
#pragma once

#include "connection.h"

void reply_header(struct slot *slot, const char *name, size_t length);
void reply_body(struct slot *slot, const char *data, size_t length);

/* Checks the status and the whole body, then completes the slot. */
void reply_end(struct slot *slot);
