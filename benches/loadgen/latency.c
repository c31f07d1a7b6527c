/* A growing array of samples, sorted once the run is over. */
#include "latency.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t *samples;
static size_t count, capacity;

void latency_record(uint64_t ns)
{
    if (count == capacity) {
        capacity = capacity ? capacity * 2 : 1 << 20;
        samples = reallocarray(samples, capacity, sizeof *samples);
        if (!samples)
            err(1, "reallocarray");
    }
    samples[count++] = ns;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void latency_print_and_reset(void)
{
    if (!count)
        return;
    qsort(samples, count, sizeof *samples, ascending);
    printf(" min_ns=%" PRIu64 " p50_ns=%" PRIu64 " p99_ns=%" PRIu64 " max_ns=%" PRIu64, samples[0],
           samples[count / 2], samples[count * 99 / 100], samples[count - 1]);
    count = 0;
}
