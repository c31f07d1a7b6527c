/* Drawing, comparing and printing sequences. */
#include "io/differential/sequence.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[KINDS] = {
    "accepted", "connected", "pair", "pipe reader", "pipe writer", "udp", "listener", "file",
};

/* Steps that end something are rare, so that a slot lives long enough to get into odd states. */
static const struct {
    const char *name;
    unsigned weight;
} actions[ACTIONS] = {
    [OPEN] = {"open", 2},
    [CLOSE] = {"close", 3},
    [READ] = {"read", 14},
    [START_READ] = {"start read", 10},
    [CANCEL_READ] = {"cancel read", 4},
    [WRITE] = {"write", 10},
    [ASK_READY] = {"ask ready", 6},
    [SHUT_DOWN] = {"shut down", 2},
    [EXCHANGE] = {"exchange", 3},
    [FLOOD] = {"flood", 2},
    [ADOPT_DUPLICATE] = {"adopt duplicate", 5},
    [PEER_READ] = {"peer read", 6},
    [PEER_WRITE] = {"peer write", 16},
    [PEER_SHUT_DOWN] = {"peer shut down", 1},
    [PEER_CLOSE] = {"peer close", 2},
    [DUPLICATE] = {"duplicate", 4},
    [DUPLICATE_READ] = {"duplicate read", 4},
    [CHILD_READ] = {"child read", 1},
    [CLAIM] = {"claim", 4},
};

/* This is SplitMix64, which gives unrelated streams for neighbouring seeds. */
static unsigned draw(uint64_t *state, unsigned bound)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (unsigned)((mixed ^ mixed >> 31) % bound);
}

static enum action draw_action(uint64_t *state)
{
    enum action action = 0;
    unsigned total = 0;

    for (int i = 0; i < ACTIONS; i++)
        total += actions[i].weight;
    for (unsigned left = draw(state, total); left >= actions[action].weight; action++)
        left -= actions[action].weight;
    return action;
}

void draw_sequence(struct sequence *sequence, uint64_t seed)
{
    enum kind kinds[SLOTS] = {0};
    bool is_closed[SLOTS] = {0};
    uint64_t state = seed;

    sequence->seed = seed;
    for (int i = 0; i < STEPS; i++) {
        struct step *step = &sequence->steps[i];

        step->slot = i < SLOTS ? i : (int)draw(&state, SLOTS);
        step->action = draw_action(&state);
        /* A closed handle is worth a few steps, but not the rest of the sequence. */
        if (i < SLOTS || (is_closed[step->slot] && draw(&state, 5) == 0))
            step->action = OPEN;
        if (step->action == OPEN)
            kinds[step->slot] = draw(&state, KINDS);
        if (step->action == OPEN || step->action == CLOSE)
            is_closed[step->slot] = step->action == CLOSE;
        step->kind = kinds[step->slot];
        step->worker = (int)draw(&state, WORKERS);
        step->variant = draw(&state, 60);
        step->size = 1 + draw(&state, draw(&state, 2) ? LARGEST : 8);
    }
}

static bool is_same_result(struct result first, struct result second)
{
    return first.value == second.value && first.digest == second.digest;
}

static bool is_same_sight(const struct sight *first, const struct sight *second)
{
    return is_same_result(first->own, second->own) && is_same_result(first->woken, second->woken) &&
           first->peer_events == second->peer_events && first->peer_unread == second->peer_unread &&
           first->duplicate_events == second->duplicate_events &&
           first->duplicate_unread == second->duplicate_unread;
}

bool has_hung(const struct sight *sight)
{
    return sight->own.value == HUNG || sight->woken.value == HUNG;
}

int first_difference(const struct sight *first, const struct sight *second)
{
    for (int i = 0; i < STEPS; i++) {
        if (!is_same_sight(&first[i], &second[i]) || has_hung(&first[i]))
            return i;
    }
    return -1;
}

static void print_result(FILE *stream, struct result result)
{
    if (result.value == SKIPPED || result.value == WAITING)
        (void)fputs(result.value == SKIPPED ? "nothing" : "waiting", stream);
    else if (result.value == HUNG)
        (void)fputs("hung", stream);
    else if (result.value < 0)
        (void)fputs(strerror((int)-result.value), stream);
    else
        (void)fprintf(stream, "%ld (%08" PRIx32 ")", result.value, result.digest);
}

static void print_sight(FILE *stream, const struct sight *sight)
{
    print_result(stream, sight->own);
    if (sight->woken.value != SKIPPED) {
        (void)fputs("; the waiting read: ", stream);
        print_result(stream, sight->woken);
    }
    (void)fprintf(stream, "; peer: events %#lx, %ld unread; duplicate: events %#lx, %ld unread\n",
                  sight->peer_events, sight->peer_unread, sight->duplicate_events,
                  sight->duplicate_unread);
}

void print_difference(FILE *stream, const struct sequence *sequence, int last,
                      const char *const names[2], const struct sight *first,
                      const struct sight *second)
{
    for (int i = 0; i <= last; i++) {
        const struct step *step = &sequence->steps[i];

        (void)fprintf(stream, "%3d: slot %d (%s), worker %d: %s, variant %u, size %zu: ", i,
                      step->slot, kind_names[step->kind], step->worker, actions[step->action].name,
                      step->variant, step->size);
        if (i < last)
            print_sight(stream, &first[i]);
    }
    (void)fprintf(stream, "the plays differ or hang\n  %s: ", names[0]);
    print_sight(stream, &first[last]);
    (void)fprintf(stream, "  %s: ", names[1]);
    print_sight(stream, &second[last]);
    (void)fprintf(stream, "To repeat it, set WEFT_TEST_SEED=%" PRIu64 " WEFT_TEST_SEQUENCES=1\n",
                  sequence->seed);
}
