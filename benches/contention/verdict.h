/* The rule that the counts must meet. */
#pragma once

#include <stdbool.h>

enum {
    FEW_WORKERS = 8
};

/* Takes the handovers for each operation on FEW_WORKERS and on the most. A count below one in ten
 * operations is taken as that, since the ratio of two counts near zero is only noise. */
static inline bool at_most_doubles(double on_few, double on_most)
{
    return on_most <= 2 * (on_few > 0.1 ? on_few : 0.1);
}
