/* The process's account of the memory that rings make the kernel lock. Any thread may use it.
 *
 * Queues and zero-copy sends count against RLIMIT_MEMLOCK, which the program and the user's other
 * processes need too. So all runtimes together take at most half of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gives that half, as it stands now. */
size_t weft__lockable_memory(void);

/* Counts `size` more bytes, unless that would pass `lockable`. Says whether it did. */
bool weft__lock_memory(size_t size, size_t lockable);
void weft__unlock_memory(size_t size);
