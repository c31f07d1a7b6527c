/* Gives each call site one record, by file and line, however many files include it. */
#include "execution.h"

#include <string.h>

#define SITE_LIMIT 4096

static struct model_site sites[SITE_LIMIT], *first;
static unsigned site_count;

/* Calls on one line are told apart by what they do. */
static int compare(const struct model_call *a, const struct model_call *b)
{
    int differences[] = {
        strcmp(a->file, b->file),   a->line - b->line,   (int)a->operation - (int)b->operation,
        strcmp(a->field, b->field), a->order - b->order, a->failure_order - b->failure_order,
    };

    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i])
            return differences[i];
    return 0;
}

static struct model_site *find_or_add(const struct model_call *call)
{
    struct model_site **link = &first;

    while (*link && compare((*link)->call, call) < 0)
        link = &(*link)->next;
    if (*link && compare((*link)->call, call) == 0)
        return *link;
    if (site_count == SITE_LIMIT)
        model_fail(MODEL_UNUSABLE, "too many call sites");
    sites[site_count] = (struct model_site){
        .call = call, .order = call->order, .failure_order = call->failure_order, .next = *link};
    return *link = &sites[site_count++];
}

struct model_site *site_of(struct model_call *call)
{
    if (!call->site)
        call->site = find_or_add(call);
    call->site->reached = true;
    return call->site;
}

struct model_site *sites_first(void)
{
    return first;
}

const char *operation_name(enum model_operation operation)
{
    static const char *const names[] = {
        [MODEL_LOAD] = "load",
        [MODEL_STORE] = "store",
        [MODEL_EXCHANGE] = "exchange",
        [MODEL_FETCH_ADD] = "fetch_add",
        [MODEL_FETCH_SUB] = "fetch_sub",
        [MODEL_FETCH_OR] = "fetch_or",
        [MODEL_FETCH_AND] = "fetch_and",
        [MODEL_CAS] = "cas",
        [MODEL_FENCE] = "fence",
        [MODEL_NOTE_READ] = "plain read",
        [MODEL_NOTE_WRITE] = "plain write",
    };

    return names[operation];
}

const char *order_name(int order)
{
    static const char *const names[] = {
        [__ATOMIC_RELAXED] = "RELAXED", [__ATOMIC_ACQUIRE] = "ACQUIRE",
        [__ATOMIC_RELEASE] = "RELEASE", [__ATOMIC_ACQ_REL] = "ACQ_REL",
        [__ATOMIC_SEQ_CST] = "SEQ_CST",
    };

    return names[order];
}
