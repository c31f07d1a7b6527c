/* Select and join-all: several strands inside one task. Each wake-up polls every unfinished one. */
#include "task/select.h"

#include "task/await.h"

#include <weft/cancel.h>
#include <weft/select.h>

_Static_assert(sizeof(struct weft__branches) <= WEFT__BRANCHES_STATE_WORDS * sizeof(uint64_t),
               "programs reserve a fixed size for a select");

enum mode {
    FAIR,
    BIASED,
    ALL
};
/* Kept in the frame's resume point. */
enum stage {
    NEW,
    YIELDED,
    STARTED
};
enum {
    STARTING_BUDGET = 16
};

static struct weft__branch *create_branch(struct weft__context *here, const weft__branch_head *head)
{
    const weft__call *call = (const weft__call *)(const void *)(head + 1);
    size_t size = sizeof(struct weft__branch) + weft__frame_space(call->function) +
                  WEFT__CALLEE_ROOM + sizeof(struct weft__segment_end);
    struct weft__branch *branch = weft__allocate(here->heap, size);

    if (!branch)
        return NULL;
    weft__segment_init(&branch->segment, size);
    branch->next = NULL;
    branch->result = head->result;
    branch->first_frame =
        weft__frame_place(branch + 1, weft__segment_end(&branch->segment), call, NULL);
    weft__strand_init(&branch->strand, branch->first_frame, here->strand->region,
                      WEFT__ROLE_BRANCH);
    return branch;
}

static void free_branches(struct weft__context *here, struct weft__branch *branch)
{
    for (struct weft__branch *next; branch; branch = next) {
        next = branch->next;
        weft__segments_free(here->heap, &branch->segment);
    }
}

/* Makes a random branch the first. `end` is the last one's link. */
static void rotate(struct weft__context *here, struct weft__branches *branches,
                   struct weft__branch **end, unsigned count)
{
    struct weft__branch **cut = &branches->unfinished;

    for (unsigned skip = weft__random_below(&here->random, count); skip > 0; skip--)
        cut = &(*cut)->next;
    if (cut != &branches->unfinished) {
        *end = branches->unfinished;
        branches->unfinished = *cut;
        *cut = NULL;
    }
}

static bool start(struct weft__context *here, weft__frame *frame, struct weft__branches *branches,
                  enum mode mode)
{
    const char *at = (const char *)(frame + 1), *stop = at + frame->function->arguments_size;
    struct weft__branch **end = &branches->unfinished;
    unsigned count = 0;

    *branches = (struct weft__branches){.decision = WEFT__SELECT_OPEN};
    while (at < stop) {
        const weft__branch_head *head = (const weft__branch_head *)(const void *)at;
        struct weft__branch *branch = *end = create_branch(here, head);

        if (!branch) {
            free_branches(here, branches->unfinished);
            return false;
        }
        branch->number = count++;
        branch->claim.select = mode == ALL ? NULL : &branches->decision;
        end = &branch->next;
        at += head->size;
    }
    if (mode == FAIR)
        rotate(here, branches, end, count);
    return true;
}

static void cancel_losers(struct weft__context *here, struct weft__branches *branches,
                          const struct weft__claim *winner)
{
    branches->is_decided = true;
    for (struct weft__branch *branch = branches->unfinished; branch; branch = branch->next) {
        if (&branch->claim != winner)
            weft__region_cancel(&branch->strand.root, -ECANCELED);
    }
    weft__scopes_interrupt(here->task);
}

static void take_result(struct weft__branches *branches, struct weft__branch *branch)
{
    weft__frame *frame = branch->first_frame;
    const void *result = weft__frame_result(frame);

    if (weft__unlikely(frame->cleanups & WEFT__FRAME_ABANDONED)) {
        branches->error = -ENOMEM;
        return;
    }
    if (branch->result)
        weft__copy_value(branch->result, result, frame->function->result_size);
    if (!weft__region_interrupted(&branch->strand.root, frame->function, result))
        branches->completed |= 1U << branch->number;
    else if (!branches->error && branch->claim.select)
        branches->error = branch->strand.root.told;
}

static void poll_branches(struct weft__context *here, struct weft__branches *branches,
                          enum mode mode)
{
    struct weft__strand *own = here->strand;

    for (struct weft__branch **link = &branches->unfinished, *branch; (branch = *link);) {
        if (!weft__strand_run(here, &branch->strand)) {
            link = &branch->next;
            continue;
        }
        *link = branch->next;
        take_result(branches, branch);
        weft__segments_free(here->heap, &branch->segment);
        if (mode != ALL && !branches->is_decided) {
            cancel_losers(here, branches, NULL);
            link = &branches->unfinished; /* those polled earlier have yet to hear */
        }
    }
    here->strand = own;
}

static weft__step step(weft__frame *frame, enum mode mode)
{
    struct weft__context *here = weft__here;
    struct weft__branches *branches = weft__wrapper_state(frame);
    int *result = weft__frame_result(frame);

    if (frame->resume != STARTED) {
        /* A spent budget must not pass over the branch that should win. Yield only once, since a
         * branch beside this select may spend every poll's budget. */
        if (here->budget < STARTING_BUDGET && here->eager_depth == 0) {
            if (frame->resume == NEW) {
                here->budget = 0;
                weft__spend_budget();
                frame->resume = YIELDED;
                return (weft__step){frame};
            }
            here->budget = STARTING_BUDGET;
        }
        if (!start(here, frame, branches, mode)) {
            *result = -ENOMEM;
            return (weft__step){NULL};
        }
        frame->resume = STARTED;
    }
    if (mode != ALL && !branches->is_decided) {
        const struct weft__claim *winner = weft__select_begin_poll(&branches->decision);

        if (winner)
            cancel_losers(here, branches, winner);
    }
    poll_branches(here, branches, mode);
    if (branches->unfinished) {
        if (!branches->is_decided)
            weft__store(&branches->decision, WEFT__SELECT_OPEN, RELAXED);
        return (weft__step){frame};
    }
    *result = mode != ALL && branches->completed ? (int)branches->completed : branches->error;
    return (weft__step){NULL};
}

weft__step weft__select_step(weft__frame *frame, void *awaited_result)
{
    (void)awaited_result;
    return step(frame, FAIR);
}

weft__step weft__select_biased_step(weft__frame *frame, void *awaited_result)
{
    (void)awaited_result;
    return step(frame, BIASED);
}

weft__step weft__join_all_step(weft__frame *frame, void *awaited_result)
{
    (void)awaited_result;
    return step(frame, ALL);
}

/* A program's pointer to one of these functions may lead to a stub, so names tell them apart. */
static bool is_named(const weft__frame *frame, const char *prefix)
{
    return (frame->function->flags & WEFT__SEES_ABANDONMENT) &&
           strncmp(frame->function->name, prefix, strlen(prefix)) == 0;
}

struct weft__branch *weft__branches_of(weft__frame *frame)
{
    if (frame->resume != STARTED ||
        !(is_named(frame, "weft_select") || is_named(frame, "weft_join_all")))
        return NULL;
    return ((struct weft__branches *)weft__wrapper_state(frame))->unfinished;
}

struct weft__claim *weft__claim_of(weft__frame *frame)
{
    struct weft__strand *strand = weft__here->strand;

    if (strand->root.role != WEFT__ROLE_BRANCH)
        return NULL;
    /* A claim counts on a loser being cancelled, and a shielded one waits on. */
    while ((frame = frame->caller)) {
        if (!(frame->function->flags & WEFT__IS_REGION) ||
            ((const weft__region_head *)(const void *)(frame + 1))->kind == WEFT__REGION_SHIELD)
            return NULL;
    }

    struct weft__branch *branch = WEFT__CONTAINER(strand, struct weft__branch, strand);
    return branch->claim.select ? &branch->claim : NULL;
}
