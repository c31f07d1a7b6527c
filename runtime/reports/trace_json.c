/* A trace as the JSON of Chrome's Trace Event Format, which Perfetto opens. */
#include "runtime/reports/trace_json.h"

#include "base/sized.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/trace.h>

#define DEFAULT_MEMORY ((size_t)32 << 20)

static const char *const kind_names[] = {
    [WEFT__EVENT_WAKE] = "wake", [WEFT__EVENT_STEAL] = "steal", [WEFT__EVENT_POLL] = "poll"};

int weft__trace_start(weft_runtime *runtime, const weft_trace_options *options, size_t options_size)
{
    weft_trace_options known;

    if (!runtime || weft__copy_sized(&known, sizeof known, options, options_size) < 0)
        return -EINVAL;
    known.memory = known.memory ?: DEFAULT_MEMORY;
    if (runtime->test && runtime->test->methods->start_trace)
        return runtime->test->methods->start_trace(runtime->test, known.memory);
    return weft__trace_begin(&runtime->registry, known.memory);
}

/* Perfetto prints a lane's thread after its name, takes thread 0 for the idle task, and marks the
 * one that has the process's number as the main thread. */
static unsigned thread_of(unsigned lane)
{
    return 1000 + lane;
}

static void print_lane(struct weft__printer *out, unsigned process, unsigned lane, const char *name)
{
    weft__print(out, ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"thread_name\",", process,
                thread_of(lane));
    weft__print(out, "\"args\":{\"name\":\"%s", name);
}

void weft__print_trace_lanes(struct weft__printer *out, unsigned process, const char *name,
                             const struct weft__lane_names *lanes)
{
    weft__print(out, "%s\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"",
                process == 1 ? "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" : ",", process);
    weft__print_escaped(out, name, WEFT__FOR_JSON);
    weft__print(out, "\"}}");
    for (unsigned lane = 0; lane < lanes->workers; lane++) {
        print_lane(out, process, lane, "worker");
        weft__print(out, " %u\"}}", lane);
    }
    for (unsigned lane = lanes->first_spare; lane < lanes->first_spare + lanes->spares; lane++) {
        print_lane(out, process, lane, "spare");
        weft__print(out, " %u\"}}", lane);
    }
    print_lane(out, process, lanes->others, "other threads\"}}");
}

struct weft__lane_names weft__lanes_of(const struct weft__registry *registry)
{
    struct weft__lane_names lanes = {.workers = weft__load(&registry->slots_used, RELAXED),
                                     .first_spare = registry->options.max_workers,
                                     .others = registry->slot_count};

    while (lanes.first_spare + lanes.spares < registry->slot_count &&
           weft__load(&registry->workers[lanes.first_spare + lanes.spares]->service, RELAXED))
        lanes.spares++;
    return lanes;
}

static void open_event(const struct weft__trace_part *part, char phase,
                       const struct weft__event *at, enum weft__event_kind kind)
{
    weft__print(part->out, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"cat\":\"%s\",\"ts\":", phase,
                part->process, thread_of(at->lane), kind_names[kind]);
    weft__print_decimal(part->out, (uint64_t)at->time, 3);
}

/* The format draws arrows only between slices, so a wake-up or a steal is written as a slice of
 * zero length. */
static void print_slice(const struct weft__trace_part *part, const struct weft__event *event)
{
    struct weft__printer *out = part->out;

    open_event(part, 'X', event, event->kind);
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

static void print_arrow_end(const struct weft__trace_part *part, const struct weft__event *cause,
                            const struct weft__event *at)
{
    open_event(part, at == cause ? 's' : 'f', at, cause->kind);
    weft__print(part->out, ",\"name\":\"%s\",\"id\":%zu%s}", kind_names[cause->kind],
                part->events_before + (size_t)(cause - part->recording->events) + 1,
                at == cause ? "" : ",\"bp\":\"e\"");
}

static int by_task_then_time(const void *first, const void *second)
{
    const struct weft__event *a = first, *b = second;

    if (a->task != b->task)
        return a->task < b->task ? -1 : 1;
    return a->time != b->time ? (a->time < b->time ? -1 : 1) : a->kind - b->kind;
}

/* Returns the poll that a wake-up or steal led to, or NULL if that was not recorded. */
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
void weft__print_trace_events(const struct weft__trace_part *part)
{
    const struct weft__recording *recording = part->recording;
    const struct weft__event *end = recording->events + recording->count;

    qsort(recording->events, recording->count, sizeof *recording->events, by_task_then_time);
    for (const struct weft__event *event = recording->events; event < end; event++) {
        print_slice(part, event);
        if (event->kind != WEFT__EVENT_POLL) {
            if (poll_after(recording, event))
                print_arrow_end(part, event, event);
            continue;
        }
        for (const struct weft__event *cause = event; cause > recording->events &&
                                                      (--cause)->kind != WEFT__EVENT_POLL &&
                                                      poll_after(recording, cause) == event;)
            print_arrow_end(part, cause, event);
    }
}

int weft__print_trace_end(struct weft__printer *out)
{
    weft__print(out, "\n]}\n");
    return weft__print_end(out);
}

int weft_trace_stop(weft_runtime *runtime, FILE *stream)
{
    struct weft__printer out = {.stream = stream};
    struct weft__recording recording;

    if (!runtime)
        return -EINVAL;
    if (runtime->test && runtime->test->methods->stop_trace)
        return runtime->test->methods->stop_trace(runtime->test, stream);

    int status = weft__trace_end(&runtime->registry, &recording);
    if (status == 0 && stream) {
        struct weft__lane_names lanes = weft__lanes_of(&runtime->registry);

        weft__print_trace_lanes(&out, 1, "weft", &lanes);
        weft__print_trace_events(
            &(struct weft__trace_part){.out = &out, .process = 1, .recording = &recording});
        status = weft__print_trace_end(&out);
    }
    free(recording.events);
    return status;
}
