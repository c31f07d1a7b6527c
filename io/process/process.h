/* Starting a child, for the library's own use. */
#pragma once

#include <weft/process.h>

/* Like weft_process_spawn. Unless `own_id` is NULL, it points to room for 16 bytes in a string of
 * the child's environment, where the child writes its process id before its program runs. */
WEFT_ASYNC_DECLARE(int, weft__process_start,
                   ((weft_process *, process), (const char *const *, arguments),
                    (const weft_process_options *, options), (char *, own_id)));
