/* Keeps every latency of a run, so that percentiles are exact. */
#pragma once

#include <stdint.h>

void latency_record(uint64_t ns);

/* Prints " min_ns=N p50_ns=N p99_ns=N max_ns=N", or nothing if there are no samples. */
void latency_print_and_reset(void);
