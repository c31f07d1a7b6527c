/* Running a runtime one step at a time, inside the program's own event loop. */
#include "runtime/runtime.h"

#include <weft/embed.h>

static bool can_step(const weft_runtime *runtime)
{
    return runtime->registry.options.on_caller_thread && !runtime->test;
}

int weft_runtime_descriptor(weft_runtime *runtime)
{
    struct weft__driver *driver = runtime->registry.workers[0]->driver;

    return can_step(runtime) ? driver->methods->descriptor(driver) : -ENOTSUP;
}

weft_time weft_runtime_step(weft_runtime *runtime)
{
    struct weft__context *previous;

    if (!can_step(runtime))
        return -ENOTSUP;
    if (weft__worker_context())
        return -EDEADLK;
    if (weft__runtime_enter(runtime, &previous) < 0)
        return -EBUSY;

    int64_t due = weft__worker_step(runtime->registry.workers[0]);
    weft__runtime_exit(runtime, previous);
    if (due == WEFT__NEVER)
        return WEFT_FOREVER;

    int64_t wait = due - weft__clock();
    return wait > 0 ? wait : 0;
}
