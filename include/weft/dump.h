/** @file
 * Listing the tasks of a live runtime.
 */
#pragma once

#include <stdio.h>
#include <weft/runtime.h>

WEFT__BEGIN_DECLS

/** Writes each live task's name, state, worker and age, and flushes `stream`. A waiting task also
 * shows what it waits for and its chain of awaits; a running one, the line where it resumed. The
 * text is for people, and its layout may change. Names are escaped, so it is always valid UTF-8.
 *
 * The runtime runs on: tasks are read one by one, and those that start or end meanwhile may be
 * missed. No task is held up while the stream is written.
 *
 * Returns 0, `-EINVAL` or the stream's error. Any thread, but not a signal handler. It takes time
 * in proportion to the tasks, so with many, call it from a blocking job rather than a task. */
WEFT__API int weft_dump_tasks(weft_runtime *runtime, FILE *stream);

WEFT__END_DECLS
