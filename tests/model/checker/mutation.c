/* Weakens orderings one at a time. One that no model misses is either stronger than it needs to
 * be, or guards something that the models do not try. */
#include "execution.h"

#include <stdlib.h>
#include <string.h>

#define SURVIVOR_LIMIT 256

struct campaign {
    const struct model_mutation *mutation;
    FILE *report;
    bool excused[SURVIVOR_LIMIT];
    unsigned tried, caught, surprises;
};

/* One step is enough: whatever fails with an ordering also fails with a weaker one. */
static unsigned weaker_orders(enum model_operation operation, int order, int weaker[2])
{
    switch (order) {
    case __ATOMIC_RELAXED:
        return 0;
    case __ATOMIC_SEQ_CST:
        weaker[0] = operation == MODEL_LOAD    ? __ATOMIC_ACQUIRE
                    : operation == MODEL_STORE ? __ATOMIC_RELEASE
                                               : __ATOMIC_ACQ_REL;
        return 1;
    case __ATOMIC_ACQ_REL:
        weaker[0] = __ATOMIC_ACQUIRE;
        weaker[1] = __ATOMIC_RELEASE;
        return 2;
    default:
        weaker[0] = __ATOMIC_RELAXED;
        return 1;
    }
}

/* A model that grows too large has not caught anything, but a later one still may. */
static enum model_verdict run_models(const struct model *models, FILE *report)
{
    enum model_verdict overall = MODEL_PASSED;

    for (const struct model *model = models; model->run; model++) {
        enum model_verdict verdict = model_explore(model, report).verdict;

        if (verdict == MODEL_UNUSABLE)
            overall = verdict;
        else if (verdict != MODEL_PASSED)
            return verdict;
    }
    return overall;
}

/* Each entry excuses one site, so two sites of the same name need two. */
static const char *claim_excuse(struct campaign *campaign, const char *name)
{
    const struct model_survivor *list = campaign->mutation->survivors;

    for (unsigned i = 0; list && i < SURVIVOR_LIMIT && list[i].weakening; i++) {
        if (!campaign->excused[i] && !strcmp(list[i].weakening, name) && list[i].reason &&
            list[i].reason[0]) {
            campaign->excused[i] = true;
            return list[i].reason;
        }
    }
    return NULL;
}

static void judge(struct campaign *campaign, const struct model_call *call, const char *name)
{
    enum model_verdict verdict = run_models(campaign->mutation->models, NULL);
    const char *reason = verdict == MODEL_PASSED ? claim_excuse(campaign, name) : NULL;

    campaign->tried++;
    fprintf(campaign->report, "%s:%d: \"%s\" ", call->file, call->line, name);
    if (reason) {
        fprintf(campaign->report, "survived as expected: %s\n", reason);
    } else if (verdict == MODEL_PASSED || verdict == MODEL_UNUSABLE) {
        fputs(verdict == MODEL_PASSED ? "SURVIVED\n" : "MADE A MODEL UNUSABLE\n", campaign->report);
        campaign->surprises++;
    } else {
        fprintf(campaign->report, "caught: %s\n", verdict_name(verdict));
        campaign->caught++;
    }
}

static void weaken(struct campaign *campaign, struct model_site *site, bool on_failure)
{
    const struct model_call *call = site->call;
    int *order = on_failure ? &site->failure_order : &site->order;
    int written = *order, weaker[2];
    unsigned count = weaker_orders(on_failure ? MODEL_LOAD : call->operation, written, weaker);

    for (unsigned i = 0; i < count; i++) {
        char name[512];

        snprintf(name, sizeof name, "%s: %s%s %s%s%s to %s", call->function,
                 on_failure ? "failed " : "", operation_name(call->operation), call->field,
                 call->field[0] ? " " : "", order_name(written), order_name(weaker[i]));
        *order = weaker[i];
        judge(campaign, call, name);
        *order = written;
    }
}

static void report_unused_excuses(struct campaign *campaign)
{
    const struct model_survivor *list = campaign->mutation->survivors;

    for (unsigned i = 0; list && list[i].weakening; i++) {
        if (i >= SURVIVOR_LIMIT || !campaign->excused[i]) {
            fprintf(campaign->report, "\"%s\" IS LISTED BUT EXCUSES NOTHING\n", list[i].weakening);
            campaign->surprises++;
        }
    }
}

static bool is_named(const struct model_call *call, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (memmem(call->file, strlen(call->file), words, length) ||
            (strlen(call->function) == length && !strncmp(call->function, words, length)))
            return true;
    }
    return false;
}

bool model_mutate(const struct model_mutation *mutation, FILE *report)
{
    struct campaign campaign = {.mutation = mutation, .report = report};

    for (struct model_site *site = sites_first(); site; site = site->next)
        site->reached = site->targeted = false;
    if (run_models(mutation->models, report) != MODEL_PASSED)
        return false;
    /* Settled first, since a weakened run may reach sites that a correct one cannot. */
    for (struct model_site *site = sites_first(); site; site = site->next)
        site->targeted = site->reached && is_named(site->call, mutation->targets);
    for (struct model_site *site = sites_first(); site; site = site->next) {
        if (site->targeted) {
            weaken(&campaign, site, false);
            weaken(&campaign, site, true);
        }
    }
    report_unused_excuses(&campaign);
    fprintf(report, "%s: caught %u of %u weakenings\n", mutation->targets, campaign.caught,
            campaign.tried);
    return campaign.tried && !campaign.surprises;
}

bool model_verify(const struct model_mutation *mutation)
{
    if (getenv("MODEL_MUTATE") && mutation->targets)
        return model_mutate(mutation, stderr);
    for (const struct model *model = mutation->models; model->run; model++) {
        struct model bounded = *model;

        if (getenv("MODEL_DEEPER") && model->preemptions != MODEL_NONE)
            bounded.preemptions =
                (model->preemptions ? model->preemptions : DEFAULT_PREEMPTIONS) + 1;

        struct model_result result = model_explore(&bounded, stderr);
        if (result.verdict != MODEL_PASSED)
            return false;
        fprintf(stderr, "%s: %lu executions\n", model->name, result.executions);
    }
    return true;
}
