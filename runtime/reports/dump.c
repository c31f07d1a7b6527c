/* The task dump. Any thread may take one while everything runs.
 *
 * Only a task's owner may read its frames. So the dump makes itself the owner of each suspended
 * task for as long as it takes to copy them. Of any other task it reads only what is constant or
 * atomic. */
#include "runtime/reports/dump.h"

#include "executor/groups.h"
#include "runtime/reports/backtrace.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <weft/dump.h>

struct dump {
    struct weft__shared *shared;
    struct weft__printer out;
    uint64_t tasks;
    struct weft__backtrace backtrace;
};

/* An awaitable behind a macro goes by the macro's name. */
static void print_function_name(struct weft__printer *out, const char *name)
{
    if (strncmp(name, "weft__", 6) == 0)
        weft__print(out, "weft_%s", name + 6);
    else
        weft__print_escaped(out, name, WEFT__FOR_TEXT);
}

static void print_place(struct weft__printer *out, const weft__function *function, uint32_t line)
{
    print_function_name(out, function->name);
    if (line == 0)
        return;
    weft__print(out, " at ");
    weft__print_escaped(out, function->file, WEFT__FOR_TEXT);
    weft__print(out, ":%" PRIu32, line);
}

static void print_row(struct weft__printer *out, const struct weft__row *row)
{
    weft__print(out, "%*s", 4 + 4 * (int)row->depth, "");
    if (row->function)
        print_place(out, row->function, row->line);
    switch (row->kind) {
    case WEFT__ROW_SLEEP:
        if (row->detail == WEFT_FOREVER) {
            weft__print(out, " for ever");
        } else {
            weft__print(out, " for ");
            weft__print_decimal(out, (int64_t)row->detail > 0 ? row->detail / WEFT_MS(1) : 0, 3);
            weft__print(out, " s");
        }
        break;
    case WEFT__ROW_JOIN:
        weft__print(out, " of task 0x%" PRIx64, row->detail);
        break;
    case WEFT__ROW_BRANCH:
        weft__print(out, "branch %" PRIu64 ":", row->detail);
        break;
    case WEFT__ROW_OMITTED:
        weft__print(out, "... %" PRIu64 " more frames", row->detail);
        break;
    case WEFT__ROW_FRAME:
        break;
    }
    weft__print(out, "\n");
}

static void print_heading(struct dump *dump, struct weft__task *task,
                          const struct weft__worker *home, const char *state, const char *cause)
{
    struct weft__printer *out = &dump->out;
    uint32_t now =
        (uint32_t)((weft__runtime_now(dump->shared) - dump->shared->epoch) >> WEFT__AGE_SHIFT);

    weft__print(out, "task 0x%" PRIxPTR " \"", (uintptr_t)task);
    weft__print_escaped(out, weft__task_name(task), WEFT__FOR_TEXT);
    weft__print(out, "\": %s", state);
    print_function_name(out, cause);
    if (home)
        weft__print(out, ", %s worker %u", task->flags & WEFT__TASK_PINNED ? "pinned to" : "on",
                    home->number);
    if (task->flags & WEFT__TASK_GROUP) {
        weft__print(out, ", in group \"");
        weft__print_escaped(out, weft__group_of(dump->shared, task)->name, WEFT__FOR_TEXT);
        weft__print(out, "\"");
    }
    if (!weft__region_is_live_boundary(&task->strand.root))
        weft__print(out, ", cancelled");
    weft__print(out, ", age ");
    weft__print_decimal(
        out, (((uint64_t)(now - task->born) << WEFT__AGE_SHIFT) + WEFT_MS(50)) / WEFT_MS(100), 1);
    weft__print(out, " s\n");
    dump->tasks++;
}

static void dump_suspended(struct dump *dump, struct weft__task *task)
{
    const struct weft__worker *home = weft__worker_of(task->home);

    weft__backtrace_take(&dump->backtrace, task);
    /* If the task was woken while the dump owned it, the dump must queue it. */
    if (!weft__state_suspend(&task->state))
        weft__schedule(task);
    print_heading(dump, task, home, "waiting for ", dump->backtrace.waits_for);
    for (unsigned row = 0; row < dump->backtrace.count; row++)
        print_row(&dump->out, &dump->backtrace.rows[row]);
    if (dump->backtrace.is_cut)
        weft__print(&dump->out, "    ... more branches\n");
}

/* The worker overwrites `resumed_function` and `resumed_line` at each poll. They belong to this
 * task only if the count of polls is the same before and after they are read. */
static void dump_active(struct dump *dump, struct weft__task *task, const struct weft__worker *home)
{
    uint64_t polls = weft__counter_read(&home->counters.polls);
    bool is_running = weft__load(&home->context.task, RELAXED) == task;
    const weft__function *resumed = weft__load(&home->context.resumed_function, RELAXED);
    uint32_t line = weft__load(&home->context.resumed_line, RELAXED);
    bool knows_line = is_running && resumed && polls == weft__counter_read(&home->counters.polls);

    print_heading(dump, task, home, is_running ? "running" : "queued", "");
    if (!knows_line)
        return;
    weft__print(&dump->out, "    resumed in ");
    print_place(&dump->out, resumed, line ? line : resumed->line);
    weft__print(&dump->out, "\n");
}

static void dump_task(struct weft__task *task, void *context)
{
    struct dump *dump = context;
    struct weft__context *home = weft__load(&task->home, RELAXED);

    if (dump->out.error || weft__state_is_done(&task->state))
        return;
    if (task->flags & WEFT__TASK_BLOCKING)
        print_heading(dump, task, NULL, "in the blocking pool", "");
    else if (weft__state_try_own(&task->state))
        dump_suspended(dump, task);
    else if (home)
        dump_active(dump, task, weft__worker_of(home));
}

void weft__print_tasks(struct weft__printer *out, struct weft__shared *shared)
{
    struct dump dump = {.shared = shared, .out = *out};

    weft__task_walk(shared, dump_task, &dump);
    weft__print(&dump.out, "%" PRIu64 " task%s\n", dump.tasks, dump.tasks == 1 ? "" : "s");
    *out = dump.out;
}

int weft_dump_tasks(weft_runtime *runtime, FILE *stream)
{
    struct weft__printer out = {.stream = stream};

    if (!runtime || !stream)
        return -EINVAL;
    if (runtime->test && runtime->test->methods->dump)
        runtime->test->methods->dump(runtime->test, &out);
    else
        weft__print_tasks(&out, &runtime->registry.shared);
    return weft__print_end(&out);
}
