/* A time-out that a peer can put off only by real progress.
 *
 * It counts only the time that is spent waiting for the peer, and adds that up over any number of
 * waits. It starts again after each piece of a given size. So neither a peer that drips bytes nor
 * a caller that keeps cancelling its waits can put it off. */
#pragma once

#include <stddef.h>
#include <weft/clock.h>

/* Zero is ready for use. */
struct patience {
    weft_time waited; /* by the waits that have ended */
    weft_time since;  /* The wait that is under way counts from here. */
    size_t progress;  /* in bytes */
};

static inline weft_time patience_left(const struct patience *patience, weft_time timeout)
{
    return patience->waited < timeout ? timeout - patience->waited : 0;
}

/* Gives how long the wait may last. */
static inline weft_time patience_begin_wait(struct patience *patience, weft_time timeout)
{
    patience->since = weft_now();
    return patience_left(patience, timeout);
}

static inline void patience_end_wait(struct patience *patience)
{
    patience->waited += weft_now() - patience->since;
}

/* Starts the time-out again. This and the next may also come in the middle of a wait. */
static inline void patience_renew(struct patience *patience)
{
    *patience = (struct patience){.since = weft_now()};
}

static inline void patience_add_progress(struct patience *patience, size_t size, size_t piece)
{
    patience->progress += size;
    if (patience->progress >= piece)
        patience_renew(patience);
}
