/* Records what each thread did, to be printed if the execution fails. */
#include "execution.h"

#include <inttypes.h>
#include <string.h>

#define KEPT 1024    /* The latest events. */
#define LOOK_BACK 16 /* How far a spin loop's repeats are recognised. */

static struct trace_event events[KEPT];
static unsigned event_count;

void trace_reset(void)
{
    event_count = 0;
}

static bool repeats(const struct trace_event *event)
{
    for (unsigned back = 1; back <= LOOK_BACK && back <= event_count; back++) {
        const struct trace_event *past = &events[(event_count - back) % KEPT];

        if (past->thread == event->thread && past->site == event->site &&
            past->remark == event->remark && past->address == event->address &&
            past->read == event->read && past->written == event->written)
            return true;
    }
    return false;
}

void trace_add(struct trace_event event)
{
    event.thread = current->id;
    if (!threads_looping() || !repeats(&event))
        events[event_count++ % KEPT] = event;
}

static void print_site(const struct model_site *site, FILE *report)
{
    const struct model_call *call = site->call;
    const char *slash = strrchr(call->file, '/');

    fprintf(report, " %s:%d %s %s", slash ? slash + 1 : call->file, call->line,
            operation_name(call->operation), call->field);
    if (call->operation <= MODEL_FENCE)
        fprintf(report, " %s", order_name(site->order));
}

void trace_print(FILE *report)
{
    unsigned first = event_count > KEPT ? event_count - KEPT : 0;

    if (first)
        fprintf(report, "  (%u earlier events)\n", first);
    for (unsigned i = first; i < event_count; i++) {
        const struct trace_event *event = &events[i % KEPT];

        fprintf(report, "  thread %d:", event->thread);
        if (event->site)
            print_site(event->site, report);
        if (event->remark)
            fprintf(report, " %s", event->remark);
        if (event->address)
            fprintf(report, " [%p]", event->address);
        if (event->reads)
            fprintf(report, " reads %#" PRIx64, event->read);
        if (event->writes)
            fprintf(report, " writes %#" PRIx64, event->written);
        fputc('\n', report);
    }
}
