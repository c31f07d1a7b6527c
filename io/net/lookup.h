/* Name look-up, for the library's own use. */
#pragma once

#include <weft/lookup.h>

/* Like weft_lookup. With `interleaves`, the families take turns in the list. */
WEFT_ASYNC_DECLARE(int, weft__look_up,
                   ((const char *, host), (unsigned, port), (weft_address *, addresses),
                    (size_t, capacity), (bool, interleaves)));
