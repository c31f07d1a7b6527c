/* Running a function in a copy of the process, which must have only the calling thread. */
#pragma once

/* Waits for the copy, whose streams are flushed before it ends. Returns 0 with the function's value
 * in `*result`; -EOWNERDEAD if the copy ended without one; or the system's error. */
int weft__run_in_child(int (*run)(void *argument), void *argument, int *result);
