/* A directory of who has a copy of each line, in chunks that are made as addresses are used. */
#include "caches.h"

#include "machine.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_LINES = 64,
    BUCKETS = 1 << 18,
};

struct line {
    uint16_t holders;
    uint16_t latest;  /* one of the holders, which spares most accesses a look at `copies` */
    uint32_t written; /* the epoch of the last write, or 0 */
    uint32_t handovers, counted_in; /* the first is stale unless the second is `countings` */
    uint64_t copies[MOST_THREADS / 64];
};

struct chunk {
    uintptr_t number;
    struct chunk *next;
    struct line lines[CHUNK_LINES];
};

static struct chunk *buckets[BUCKETS];
static uint32_t epoch = 1, countings;
static struct tally *counting;

static struct line *line_at(uintptr_t address)
{
    uintptr_t number = address / LINE_SIZE / CHUNK_LINES;
    struct chunk **place = &buckets[(number ^ number / BUCKETS ^ number / 64) % BUCKETS];

    while (*place && (*place)->number != number)
        place = &(*place)->next;
    if (!*place) {
        if (!(*place = calloc(1, sizeof **place)))
            err(1, "the caches");
        (*place)->number = number;
    }
    return &(*place)->lines[address / LINE_SIZE % CHUNK_LINES];
}

static void count(struct line *line, unsigned kind, const void *code)
{
    size_t index = (uintptr_t)code % MOST_SITES;

    for (unsigned tries = 0; counting->sites[index].code && counting->sites[index].code != code;
         tries++) {
        if (tries == MOST_SITES)
            errx(1, "too many instructions cause handovers");
        index = (index + 1) % MOST_SITES;
    }
    counting->sites[index].code = code;
    counting->sites[index].handovers++;
    counting->handovers++;
    counting->atomic_handovers += (kind & ACCESS_ATOMIC) != 0;

    line->handovers = line->counted_in == countings ? line->handovers + 1 : 1;
    line->counted_in = countings;
    if (line->handovers > counting->busiest_line.handovers) {
        counting->busiest_line.handovers = line->handovers;
        if (kind & ACCESS_WRITE || !counting->busiest_line.code)
            counting->busiest_line.code = code;
    }
}

bool caches_access(unsigned thread, uintptr_t address, unsigned kind, const void *code)
{
    struct line *line = line_at(address);
    uint64_t *word = &line->copies[thread / 64], bit = (uint64_t)1 << thread % 64;
    bool has_copy = (line->holders > 0 && line->latest == thread) || *word & bit;
    bool has_moved;

    if (kind & ACCESS_WRITE) {
        has_moved = line->holders > has_copy;
        line->written = epoch;
    } else {
        has_moved = !has_copy && line->written == epoch;
    }
    if (has_moved && kind & ACCESS_WRITE) {
        memset(line->copies, 0, sizeof line->copies);
        line->holders = 0;
        has_copy = false;
    }
    if (!has_copy) {
        *word |= bit;
        line->holders++;
    }
    line->latest = (uint16_t)thread;
    if (has_moved && counting)
        count(line, kind, code);
    return has_moved;
}

void caches_settle(void)
{
    epoch++;
}

void caches_count_into(struct tally *tally)
{
    counting = tally;
    countings++;
}
