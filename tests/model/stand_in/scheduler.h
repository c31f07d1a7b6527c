/* Stands in for the executor, so that a model can run real async functions in few steps.
 *
 * Each task has a model thread of its own, which sleeps while the task waits. A lost wake-up is
 * therefore a deadlock. Everything in task, time and sync is the shipped code.
 *
 *     static void message_arrives(void)
 *     {
 *         model_scheduler_reset();
 *         MODEL_START(receiver(), NULL);
 *         MODEL_START(sender(), NULL);
 *         model_join_all();
 *     } */
#pragma once

#include "checker/model.h"
#include "task/scheduler.h"
#include "task/timer.h"

#include <weft/weft.h>

/* The first call of each execution. */
void model_scheduler_reset(void);

/* Spawns `call` from any thread. `handle` is the address of a WEFT_HANDLE, or NULL. */
#define MODEL_START(call, handle, ...)                                                  \
    ({                                                                                  \
        __auto_type model_started = (call);                                             \
        WEFT__OPTIONS(weft_spawn_options, model_options, __VA_ARGS__);                  \
        model_start(&model_started.weft__head, WEFT__HANDLE_OUT(model_started, handle), \
                    WEFT__GIVEN(model_options, __VA_ARGS__));                           \
    })
void model_start(const weft__call *call, void *handle, const weft_spawn_options *options,
                 size_t options_size);

/* Time stands still until this moves it to `instant` and fires the timers that are due. */
void model_advance_time(weft_time instant);
