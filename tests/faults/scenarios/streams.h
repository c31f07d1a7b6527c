/* What scenarios over any kind of stream share. */
#pragma once

#include "faults/scenarios/scenario.h"

/* Writes messages to one stream and shuts it down, while checking them at the other. */
WEFT_ASYNC_DECLARE(int, exchange_messages,
                   ((weft_stream *, from), (weft_stream *, to), (struct script, script)));

void close_streams(weft_stream *streams, unsigned count);
