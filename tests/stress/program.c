/* Each node of a program draws its kind, and its children's seeds, from its own seed. */
#include "stress/program.h"

atomic_ullong scenarios_completed, scenarios_cancelled;

WEFT_ASYNC(void, leaf, ((struct script, script)), (enum scenario scenario; int status;))
{
    WEFT_BEGIN;
    self->scenario = roll(&self->script, SCENARIO_COUNT);
    self->script.steps = 1 + roll(&self->script, roll(&self->script, 8) ? 24 : 200);
    WEFT_AWAIT(self->status, play(self->scenario, self->script));
    if (self->status < 0 &&
        (!weft_cancelled() || (self->status != -ECANCELED && self->status != -ETIMEDOUT)))
        check_equal(__FILE__, __LINE__, scenario_facts[self->scenario].name, self->status, 0);
    atomic_fetch_add_explicit(self->status < 0 ? &scenarios_cancelled : &scenarios_completed, 1,
                              memory_order_relaxed);
    WEFT_RETURN();
}

static weft_time a_moment(struct script *script)
{
    return WEFT_US(roll(script, 1U << roll(script, 15)));
}

#define SUBPROGRAM program(offshoot(&self->script), self->depth - 1)

WEFT_ASYNC(void, in_scope, ((struct script, script), (unsigned, depth)), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .limit = roll(&self->script, 4),
                    .pinned = roll(&self->script, 4) == 0,
                    .deadline = roll(&self->script, 4) ? 0 : weft_after(a_moment(&self->script)));
    for (unsigned count = 1 + roll(&self->script, 4); count > 0; count--)
        CHECK_EQ(count % 2 ? weft_scope_spawn(self->scope, SUBPROGRAM)
                           : weft_scope_place(self->scope, SUBPROGRAM),
                 0);
    if (roll(&self->script, 4) == 0) {
        WEFT_AWAIT(weft_sleep(a_moment(&self->script)));
        weft_scope_cancel(self->scope);
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, in_task, ((struct script, script), (unsigned, depth)), (WEFT_HANDLE(void) task;))
{
    WEFT_BEGIN;
    switch (roll(&self->script, 3)) {
    case 0:
        CHECK_EQ(weft_spawn(SUBPROGRAM, &self->task), 0);
        break;
    case 1:
        CHECK_EQ(weft_spawn_eager(SUBPROGRAM, &self->task), 0);
        break;
    default:
        CHECK_EQ(weft_spawn_pinned(weft_runtime_current(), SUBPROGRAM, &self->task), 0);
    }
    WEFT_AWAIT(weft_timeout(a_moment(&self->script), weft_join(&self->task, NULL)));
    if (roll(&self->script, 2))
        weft_cancel(self->task);
    if (self->task)
        CHECK_AWAIT(weft_shield(weft_join(&self->task, NULL)), 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, in_cleanup, ((struct script, script), (unsigned, depth)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(SUBPROGRAM);
    }
    WEFT_AWAIT(SUBPROGRAM);
    WEFT_RETURN();
}

WEFT_ASYNC_DEFINE(void, program, ((struct script, script), (unsigned, depth)), ())
{
    WEFT_BEGIN;
    switch (self->depth == 0 ? 0 : roll(&self->script, 11)) {
    case 0:
        WEFT_AWAIT(leaf(self->script));
        break;
    case 1:
        WEFT_AWAIT(weft_timeout(a_moment(&self->script), SUBPROGRAM));
        break;
    case 2:
        WEFT_AWAIT(weft_shield(SUBPROGRAM));
        break;
    case 3:
        WEFT_AWAIT(weft_select(WEFT_BRANCH(NULL, SUBPROGRAM), WEFT_BRANCH(NULL, SUBPROGRAM)));
        break;
    case 4:
        CHECK_AWAIT(weft_join_all(WEFT_BRANCH(NULL, SUBPROGRAM), WEFT_BRANCH(NULL, SUBPROGRAM)), 0);
        break;
    case 5:
        WEFT_AWAIT(weft_fork_join(WEFT_BRANCH(NULL, SUBPROGRAM), WEFT_BRANCH(NULL, SUBPROGRAM)));
        break;
    case 6:
        WEFT_AWAIT(in_cleanup(self->script, self->depth));
        break;
    case 7:
    case 8:
        WEFT_AWAIT(in_task(self->script, self->depth));
        break;
    default:
        WEFT_AWAIT(in_scope(self->script, self->depth));
    }
    WEFT_RETURN();
}
