/* The process's account of the memory that rings make the kernel lock. Any thread may use it.
 *
 * Queues and zero-copy sends count against RLIMIT_MEMLOCK, which the program and the user's other
 * processes need too. So all runtimes together take at most half of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gives half of the present limit. */
size_t weft__lockable_memory(void);

/* Adds `size` bytes to the account, unless the total would pass `lockable`. Says whether it did. */
bool weft__charge_locked_memory(size_t size, size_t lockable);
void weft__refund_locked_memory(size_t size);
