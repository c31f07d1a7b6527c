/** @file
 * Random numbers that a test can repeat, for jitter, sampling and choosing peers. They are
 * predictable, so never make a key or a token from them.
 */
#pragma once

#include <weft/detail/preprocessor.h>

WEFT__BEGIN_DECLS

/** Gives 64 random bits. In a task or a job of a test runtime or a simulation, they follow its
 * seed. Elsewhere they differ from run to run. Any thread. */
WEFT__API uint64_t weft_random(void);

/** Like weft_random(), but gives any number below `bound` with equal chance, or 0 if that is 0. */
WEFT__API uint64_t weft_random_below(uint64_t bound);

WEFT__END_DECLS
