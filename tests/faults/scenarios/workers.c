/* Scenarios in which workers come, go and get stuck. */
#include "faults/scenarios/connections.h"

WEFT_ASYNC(int, report_for_duty, (), ())
{
    static const weft_worker_key key = {.size = sizeof(int)};

    WEFT_BEGIN;
    WEFT_RETURN(weft_worker_local(&key) ? 0 : -ENOMEM);
}

/* Others may be resizing or shutting down too. */
static int unless_contested(int status)
{
    return status == -ENOSPC || status == -ESRCH || status == -EBUSY || status == -ESHUTDOWN ||
                   status == -ENOTSUP
               ? 0
               : status;
}

/* Retires the worker that has the team's timers and I/O. */
WEFT_ASYNC_DEFINE(int, resizing, ((struct script, script)), (WEFT_SCOPE(void) team;))
{
    weft_runtime *runtime = weft_runtime_current();

    WEFT_BEGIN;
    OPEN_TEAM(self->team);
    REQUIRE(weft_scope_spawn(self->team, unix_stream(offshoot(&self->script))));
    REQUIRE(weft_scope_spawn(self->team, weft_sleep(WEFT_US(300))));
    WEFT_TRY(weft_yield());
    REQUIRE(unless_contested(weft_worker_add(runtime)));
    WEFT_TRY(weft_on_every_worker(report_for_duty()));
    {
        int status = weft_worker_retire(runtime, weft_worker_number());

        /* A spare cannot be retired. */
        REQUIRE(status == -EINVAL ? 0 : unless_contested(status));
    }
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

struct stranded {
    weft_socket ends[2];
    atomic_bool has_begun, has_ended;
};

WEFT_ASYNC(int, need_rescue, ((struct stranded *, stranded)), (char byte;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        self->stranded->has_ended = true;
    }
    self->stranded->has_begun = true;
    WEFT_TRY(weft_sleep(WEFT_US(100)));
    WEFT_TRY(weft_recv(self->stranded->ends[0], &self->byte, 1));
    CHECK_EQ(self->byte, '!');
    WEFT_RETURN(0);
}

/* Holds its worker until a task that waits there has finished elsewhere. In a crowd there may be
 * nobody to rescue it, so it only holds on past the stall threshold. */
WEFT_ASYNC_DEFINE(int, rescue, ((struct script, script)),
                  (struct stranded stranded; WEFT_SCOPE(void) team;))
{
    struct stranded *stranded = &self->stranded;

    WEFT_BEGIN;
    *stranded = (struct stranded){0};
    REQUIRE(weft_socket_pair(&stranded->ends[0], &stranded->ends[1]));
    WEFT_DEFER {
        close_pair(stranded->ends);
    }
    OPEN_TEAM(self->team);
    REQUIRE(weft_scope_spawn(self->team, need_rescue(stranded)));
    while (!stranded->has_begun)
        WEFT_TRY(weft_yield());
    CHECK_EQ(UNFAULTED(send(weft_descriptor(stranded->ends[1]), "!", 1, 0)), 1);
    {
        weft_time until = self->script.is_crowded ? real_time() + WEFT_MS(3) : WEFT_FOREVER;

        SPIN_UNTIL(stranded->has_ended || real_time() > until);
    }
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}
