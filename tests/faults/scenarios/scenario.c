/* Playing a scenario by its number, and the ledger. */
#include "faults/scenarios/scenario.h"

__thread unsigned faults_held_off;
atomic_bool was_unlink_refused;

#define DESCRIBE(name, workers) {#name, workers},
const struct scenario_facts scenario_facts[SCENARIO_COUNT] = {EACH_SCENARIO(DESCRIBE)};

#define PLAY(name, workers)           \
    case SCENARIO_##name:             \
        WEFT_TRY(name(self->script)); \
        break;

WEFT_ASYNC_DEFINE(int, play, ((enum scenario, scenario), (struct script, script)), ())
{
    WEFT_BEGIN;
    switch (self->scenario) {
        EACH_SCENARIO(PLAY)
    default:
        WEFT_RETURN(-EINVAL);
    }
    WEFT_RETURN(0);
}

/* Relaxed, so that the ledger hides no race from ThreadSanitizer. */
static atomic_ullong balance;

uint64_t mint(struct script *script)
{
    uint64_t value = weft__random_next(&script->random);

    atomic_fetch_add_explicit(&balance, value, memory_order_relaxed);
    return value;
}

void redeem(uint64_t value)
{
    atomic_fetch_sub_explicit(&balance, value, memory_order_relaxed);
}

void redeem_at(void *value)
{
    redeem(*(const uint64_t *)value);
}

bool is_ledger_balanced(void)
{
    return balance == 0;
}
