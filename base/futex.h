/* Sleeping until a word of memory changes. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sleeps while *word holds `expected`, until woken or `deadline` on the monotonic clock
 * (UINT64_MAX for none). Returns false only for the deadline, and may return early. */
bool weft__futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline);

/* Wakes up to `count` threads that sleep on `word`, which need not be valid memory any more. */
void weft__futex_wake(uint32_t *word, int count);
