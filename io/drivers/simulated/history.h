/* What a simulation has done, as a digest. To find where two runs of one seed part, the first also
 * keeps each step, and the second compares its own with those. */
#pragma once

#include <weft/async.h>

/* A poll, or the end of an operation. */
struct step {
    int64_t time;
    const weft__function *function; /* where a poll resumed; NULL for an operation */
    int64_t value;                  /* the poll's line, or the operation's result */
    uint32_t machine;
    uint32_t detail; /* the poll's worker, or the operation's opcode */
};

/* Zero is empty. */
struct transcript {
    struct step *steps;
    size_t count, capacity;
    bool is_cut; /* it had no room for the rest of the first run */

    bool is_replaying, has_parted;
    size_t matched;      /* the steps that the second run has repeated */
    struct step instead; /* what it did next, once it has parted */
};

struct history {
    uint64_t digest;
    struct transcript *transcript; /* NULL unless runs are being compared */
};

void weft__sim_transcribe(struct transcript *transcript, const struct step *step);

static inline uint64_t weft__sim_mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29;
}

/* A function's address differs between processes, so the digest has only its line. The step
 * comes by address, because copying one that was just written stalls the processor. */
static inline void weft__sim_note(struct history *history, const struct step *step)
{
    uint64_t place = (uint64_t)step->machine << 32 | step->detail << 1 | (step->function != NULL);

    history->digest = weft__sim_mix(weft__sim_mix(history->digest + (uint64_t)step->time, place),
                                    (uint64_t)step->value);
    if (history->transcript)
        weft__sim_transcribe(history->transcript, step);
}
