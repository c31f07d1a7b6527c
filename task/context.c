/* The thread's context, and the public questions that it answers. */
#include "task/context.h"

#include <weft/worker.h>

__thread struct weft__context *weft__here __attribute__((tls_model("initial-exec")));

weft_runtime *weft_runtime_current(void)
{
    return weft__here ? (weft_runtime *)(void *)weft__here->shared : NULL;
}

weft_time weft_now(void)
{
    return weft__here ? weft__runtime_now(weft__here->shared) : weft__clock();
}

weft_time weft_after(weft_time duration)
{
    return weft__later(weft_now(), duration);
}
