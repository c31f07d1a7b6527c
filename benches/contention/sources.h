/* Tells which lines of source cause the handovers. */
#pragma once

#include "caches.h"

struct result {
    uint64_t operations;
    struct tally tally;
};

/* Prints the lines whose handovers for each operation grow most from `few` to `most`, or with
 * `by_count` those that have most there. Needs addr2line. */
void print_sources(const struct result *few, const struct result *most, bool by_count);
