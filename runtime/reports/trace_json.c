/* A trace as the JSON of Chrome's Trace Event Format, which Perfetto opens. */
#include "executor/trace.h"

#include "base/sized.h"
#include "runtime/reports/printer.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/metrics.h>
#include <weft/trace.h>

#define DEFAULT_MEMORY ((size_t)32 << 20)

static const char *const kind_names[] = {
    [WEFT__EVENT_WAKE] = "wake", [WEFT__EVENT_STEAL] = "steal", [WEFT__EVENT_POLL] = "poll"};

int weft__trace_start(weft_runtime *runtime, const weft_trace_options *options, size_t options_size)
{
    weft_trace_options known;

    if (!runtime || weft__copy_sized(&known, sizeof known, options, options_size) < 0)
        return -EINVAL;
    return weft__trace_begin(&runtime->registry, known.memory ? known.memory : DEFAULT_MEMORY);
}

/* Perfetto prints a lane's thread after its name, takes thread 0 for the idle task, and marks the
 * one that has the process's number as the main thread. */
static unsigned thread_of(unsigned lane)
{
    return 1000 + lane;
}

static void print_lanes(struct weft__printer *out, const weft_runtime *runtime)
{
    for (unsigned lane = 0; lane <= runtime->registry.slot_count; lane++) {
        weft_worker_metrics worker;
        int status = weft_metrics_of_worker(runtime, lane, &worker);

        if (status == -ESRCH)
            continue;
        weft__print(out, ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",",
                    thread_of(lane));
        if (status == 0)
            weft__print(out, "\"args\":{\"name\":\"%s %u\"}}", worker.is_spare ? "spare" : "worker",
                        lane);
        else
            weft__print(out, "\"args\":{\"name\":\"other threads\"}}");
    }
}

static void open_event(struct weft__printer *out, char phase, const struct weft__event *at,
                       enum weft__event_kind kind)
{
    weft__print(out, ",\n{\"ph\":\"%c\",\"pid\":1,\"tid\":%u,\"cat\":\"%s\",\"ts\":", phase,
                thread_of(at->lane), kind_names[kind]);
    weft__print_decimal(out, (uint64_t)at->time, 3);
}

/* Arrows can only join slices, so a wake-up or a steal is one of no length. */
static void print_slice(struct weft__printer *out, const struct weft__event *event)
{
    open_event(out, 'X', event, event->kind);
    weft__print(out, ",\"dur\":");
    weft__print_decimal(out, (uint64_t)event->duration, 3);
    weft__print(out, ",\"name\":\"");
    if (event->kind != WEFT__EVENT_POLL)
        weft__print(out, "%s ", kind_names[event->kind]);
    weft__print_escaped(out, event->name, WEFT__FOR_JSON);
    weft__print(out, "\",\"args\":{\"task\":\"0x%" PRIxPTR, event->task);
    if (event->kind == WEFT__EVENT_POLL) {
        weft__print(out, "\",\"resumed\":\"");
        weft__print_escaped(out, event->resumed->file, WEFT__FOR_JSON);
        weft__print(out, ":%" PRIu32, event->line);
    }
    weft__print(out, "\"}}");
}

static void print_arrow_end(struct weft__printer *out, const struct weft__recording *recording,
                            const struct weft__event *cause, const struct weft__event *at)
{
    open_event(out, at == cause ? 's' : 'f', at, cause->kind);
    weft__print(out, ",\"name\":\"%s\",\"id\":%td%s}", kind_names[cause->kind],
                cause - recording->events + 1, at == cause ? "" : ",\"bp\":\"e\"");
}

static int by_task_then_time(const void *first, const void *second)
{
    const struct weft__event *a = first, *b = second;

    if (a->task != b->task)
        return a->task < b->task ? -1 : 1;
    return a->time != b->time ? (a->time < b->time ? -1 : 1) : a->kind - b->kind;
}

/* Gives the poll that a wake-up or steal led to, or NULL if that was not recorded. */
static const struct weft__event *poll_after(const struct weft__recording *recording,
                                            const struct weft__event *cause)
{
    const struct weft__event *end = recording->events + recording->count, *next = cause + 1;

    while (next < end && next->task == cause->task && next->kind == WEFT__EVENT_STEAL)
        next++;
    if (cause->time < recording->whole_since || next == end || next->task != cause->task)
        return NULL;
    return next->kind == WEFT__EVENT_POLL ? next : NULL;
}

/* An end of an arrow binds to the slice that was opened last, so it comes straight after that. */
static void print_events(struct weft__printer *out, const struct weft__recording *recording)
{
    const struct weft__event *end = recording->events + recording->count;

    for (const struct weft__event *event = recording->events; event < end; event++) {
        print_slice(out, event);
        if (event->kind != WEFT__EVENT_POLL) {
            if (poll_after(recording, event))
                print_arrow_end(out, recording, event, event);
            continue;
        }
        for (const struct weft__event *cause = event; cause > recording->events &&
                                                      (--cause)->kind != WEFT__EVENT_POLL &&
                                                      poll_after(recording, cause) == event;)
            print_arrow_end(out, recording, cause, event);
    }
}

int weft_trace_stop(weft_runtime *runtime, FILE *stream)
{
    struct weft__printer out = {.stream = stream};
    struct weft__recording recording;
    int status = runtime ? weft__trace_end(&runtime->registry, &recording) : -EINVAL;

    if (status < 0)
        return status;
    if (stream) {
        qsort(recording.events, recording.count, sizeof *recording.events, by_task_then_time);
        weft__print(&out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,"
                          "\"name\":\"process_name\",\"args\":{\"name\":\"weft\"}}");
        print_lanes(&out, runtime);
        print_events(&out, &recording);
        weft__print(&out, "\n]}\n");
        status = weft__print_end(&out);
    }
    free(recording.events);
    return status;
}
