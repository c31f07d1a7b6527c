/* The processors' caches, and the count of lines that change hands between them.
 *
 * Each thread has a cache without a limit. A line changes hands when a thread reads it after
 * another has written it, or writes it while another has a copy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LINE_SIZE = 64,
    MOST_SITES = 4096,
};

enum {
    ACCESS_READ = 0,
    ACCESS_WRITE = 1 << 0,
    ACCESS_ATOMIC = 1 << 1,
};

/* The handovers that one instruction caused. */
struct site {
    const void *code; /* NULL if the entry is unused */
    uint64_t handovers;
};

struct tally {
    uint64_t handovers, atomic_handovers;
    struct site
        busiest_line; /* all its handovers, and the last instruction to take it for writing */
    struct site sites[MOST_SITES];
};

/* Says whether the line changed hands. `code` is the instruction after the access. */
bool caches_access(unsigned thread, uintptr_t address, unsigned kind, const void *code);

/* From now on, reading what was written before this call is free. Otherwise a short run would count
 * each thread's first look at each peer's constants, which a long one spreads thin. */
void caches_settle(void);

/* Adds later handovers to `tally`, or to nothing if that is NULL. */
void caches_count_into(struct tally *tally);
