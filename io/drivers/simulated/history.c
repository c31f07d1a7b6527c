/* Keeping the steps of one run, and comparing those of the next. */
#include "io/drivers/simulated/history.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 4096,
    MOST_STEPS = 16 * 1024 * 1024,
};

static bool has_room(struct transcript *transcript)
{
    size_t capacity = transcript->capacity ? 2 * transcript->capacity : FIRST_CAPACITY;
    struct step *larger;

    if (transcript->count < transcript->capacity)
        return true;
    if (capacity > MOST_STEPS ||
        !(larger = reallocarray(transcript->steps, capacity, sizeof *larger)))
        return false;
    transcript->steps = larger;
    transcript->capacity = capacity;
    return true;
}

static bool are_alike(const struct step *first, const struct step *second)
{
    return first->time == second->time && first->function == second->function &&
           first->value == second->value && first->machine == second->machine &&
           first->detail == second->detail;
}

static void compare(struct transcript *transcript, const struct step *step)
{
    bool has_counterpart = transcript->matched < transcript->count;

    if (transcript->has_parted || (!has_counterpart && transcript->is_cut))
        return;
    if (has_counterpart && are_alike(&transcript->steps[transcript->matched], step)) {
        transcript->matched++;
    } else {
        transcript->has_parted = true;
        transcript->instead = *step;
    }
}

void weft__sim_transcribe(struct transcript *transcript, const struct step *step)
{
    if (transcript->is_replaying)
        compare(transcript, step);
    else if (!transcript->is_cut && has_room(transcript))
        transcript->steps[transcript->count++] = *step;
    else
        transcript->is_cut = true;
}
