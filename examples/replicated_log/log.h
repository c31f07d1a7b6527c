/* What Raft must remember: the term, the vote and the entries. A change takes effect in memory at
 * once, and queues one of these lines for the write-ahead log:
 *
 *   term TERM VOTE            VOTE is the id that this node chose in TERM, or 0
 *   entry INDEX TERM RECORD   replaces every entry from INDEX on; RECORD may be empty */
#pragma once

#include "wal.h"

struct entry {
    uint64_t term;
    char *record;
};

struct log {
    struct wal wal;
    uint64_t term, vote;
    struct entry *entries; /* index 1 is entries[0] */
    uint64_t last, capacity;
    uint64_t durable;  /* the entries up to here are on the disk */
    uint64_t flushing; /* and those up to here will be, when the flush under way ends */
};

/* Fills a zeroed log from its file. Call log_close() even after a failure. */
async int log_open(struct log *log, const char *directory, unsigned id);
void log_close(struct log *log);

/* These return 0 or -ENOMEM, after which nothing has changed. `index` is at most `last` + 1. */
int log_set_term(struct log *log, uint64_t term, uint64_t vote);
int log_put(struct log *log, uint64_t index, uint64_t term, const char *record);

/* As wal_flush(). */
async int log_flush(struct log *log);

/* Gives 0 where there is no entry. */
static inline uint64_t log_term_at(const struct log *log, uint64_t index)
{
    return index >= 1 && index <= log->last ? log->entries[index - 1].term : 0;
}
