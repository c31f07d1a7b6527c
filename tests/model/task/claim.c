/* The select claim, under the least channel that uses it: a slot that a peer fills. */
#include "task/claim.h"
#include "stand_in/scheduler.h"
#include "task/await.h"

#include <criterion/criterion.h>

static struct slot {
    struct weft__lock lock;
    struct weft__task *waiter;
    struct weft__claim *claim;
    bool is_offered, is_taken;
} slots[2];

static void offer(void *argument)
{
    struct slot *slot = argument;

    weft__lock(&slot->lock);
    slot->is_offered = true;
    if (slot->waiter) {
        enum weft__claim_result result = weft__claim_try(slot->claim);

        slot->is_taken = result == WEFT__CLAIM_WON;
        if (result != WEFT__CLAIM_LOST)
            weft__task_wake(slot->waiter);
    }
    weft__unlock(&slot->lock);
}

/* Gives 0, the cancellation error, or 1 if it must wait. */
static int poll_slot(struct slot *slot, weft__frame *frame)
{
    int error = weft__cancel_error();

    weft__lock(&slot->lock);
    slot->is_taken |= slot->is_offered && !error;

    int result = slot->is_taken ? 0 : error ? error : 1;
    slot->waiter = result == 1 ? weft__here->task : NULL;
    slot->claim = weft__claim_of(frame);
    weft__unlock(&slot->lock);
    return result;
}

WEFT_ASYNC(int, take, ((struct slot *, slot)), (int result;))
{
    WEFT_BEGIN;
    while ((self->result = poll_slot(self->slot, &self->weft__header)) == 1)
        WEFT_SUSPEND();
    WEFT_RETURN(self->result);
}

static void one_of_two_peers_wins(void)
{
    WEFT_HANDLE(int) handle;
    int mask = 0;

    model_scheduler_reset();
    memset(slots, 0, sizeof slots);
    MODEL_START(
        weft_select_biased(WEFT_BRANCH(NULL, take(&slots[0])), WEFT_BRANCH(NULL, take(&slots[1]))),
        &handle);
    model_spawn(offer, &slots[0]);
    model_spawn(offer, &slots[1]);
    model_join_all();
    MODEL_ASSERT(weft_join_wait(&handle, &mask, WEFT_FOREVER) == 0);
    MODEL_ASSERT(slots[0].is_taken != slots[1].is_taken && mask == (slots[0].is_taken ? 1 : 2));
}

/* Every ordering in the claim is relaxed, so there is nothing to weaken. */
Test(claim, lets_exactly_one_branch_complete)
{
    cr_assert(model_check(&(struct model)MODEL(one_of_two_peers_wins, .weak_steps = 1)));
}
