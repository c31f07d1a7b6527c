/* What a model's threads sleep on: futexes, and the signals that stand-ins are built from. */
#include "execution.h"

#include "base/atomics.h"
#include "base/futex.h"

#include <string.h>

bool weft__futex_wait(uint32_t *word, uint32_t expected, uint64_t deadline)
{
    struct trace_event event = {.address = word, .reads = true};

    threads_step_to_futex(true);
    event.read = memory_read_futex(word);
    bool sleeps = event.read == expected && !execution_deviate(2, &execution.weak_steps_left);

    event.remark = sleeps ? "futex wait sleeps" : "futex wait returns at once";
    trace_add(event);
    if (!sleeps || threads_sleep_on(word, deadline < INT64_MAX))
        return true;
    trace_add((struct trace_event){.remark = "futex wait times out", .address = word});
    return false;
}

/* The word is not read, so waking one that has been freed is as harmless as in the kernel. */
void weft__futex_wake(uint32_t *word, int count)
{
    threads_step_to_futex(false);
    bool found = threads_wake(word, count);

    trace_add((struct trace_event){.remark = found ? "futex wake" : "futex wake finds nobody",
                                   .address = word});
}

void model_post(struct model_signal *signal)
{
    signal->is_posted = true;
    for (int id = 0; signal->orders_memory && id <= SC_HORIZON; id++)
        if (signal->clock[id] < current->clock.at[id])
            signal->clock[id] = current->clock.at[id];
    trace_add((struct trace_event){.remark = "posts", .address = signal});
    threads_wake(signal, MODEL_THREADS);
}

bool model_await(struct model_signal *signal, bool may_time_out)
{
    struct clock posted;

    threads_count_step();
    if (!signal->is_posted) {
        trace_add((struct trace_event){.remark = "awaits a post", .address = signal});
        threads_sleep_on(signal, may_time_out);
    }
    if (!signal->is_posted)
        return false;
    signal->is_posted = false;
    memcpy(posted.at, signal->clock, sizeof posted.at);
    clock_join(&current->clock, &posted);
    return true;
}
