/* Observing and confining a worker's thread, under its lock. */
#include "executor/thread_control.h"

#include "task/scheduler.h"

static __thread struct weft__thread_control *own_control;

void weft__control_attach(struct weft__thread_control *control)
{
    weft__lock(&control->lock);
    control->thread = weft__thread_identify();
    control->is_attached = true;
    own_control = control;
    weft__unlock(&control->lock);
}

void weft__control_detach(struct weft__thread_control *control)
{
    weft__lock(&control->lock);
    control->is_attached = false;
    own_control = NULL;
    weft__store(&control->is_confined, false, RELAXED);
    weft__unlock(&control->lock);
}

int64_t weft__control_cpu_time(struct weft__thread_control *control)
{
    weft__lock(&control->lock);
    int64_t time = control->is_attached ? weft__thread_cpu_time(&control->thread) : 0;
    weft__unlock(&control->lock);
    return time;
}

enum weft__thread_state weft__control_state(struct weft__thread_control *control)
{
    weft__lock(&control->lock);
    enum weft__thread_state state =
        control->is_attached ? weft__thread_state(&control->thread) : WEFT__THREAD_UNKNOWN;
    weft__unlock(&control->lock);
    return state;
}

/* The system refuses an empty mask, which leaves a worker that is bound to a reserved CPU alone. */
static bool narrow(struct weft__thread_control *control, const struct weft__topology *topology,
                   unsigned reserve)
{
    if (weft__thread_get_cpus(&control->thread, &control->own_cpus) < 0)
        return false;

    struct weft__cpu_list rest = control->own_cpus;
    for (unsigned i = 0; i < reserve; i++)
        weft__cpu_list_remove(&rest, topology->cpus[i].id);
    return weft__thread_set_cpus(&control->thread, &rest) == 0;
}

void weft__control_confine(struct weft__thread_control *control,
                           const struct weft__topology *topology, unsigned reserve)
{
    if (weft__load(&control->is_confined, RELAXED))
        return;
    weft__lock(&control->lock);
    weft__store(&control->is_confined, control->is_attached && narrow(control, topology, reserve),
                RELAXED);
    weft__unlock(&control->lock);
}

/* Narrowing the mask makes the kernel migrate a runnable thread at once, and restoring it leaves
 * the thread where it is. */
void weft__control_move_to_reserved(struct weft__thread_control *control,
                                    const struct weft__topology *topology, unsigned reserve)
{
    struct weft__cpu_list own, reserved = {0};

    weft__lock(&control->lock);
    if (control->is_attached && weft__thread_get_cpus(&control->thread, &own) == 0) {
        for (unsigned i = 0; i < reserve; i++) {
            if (weft__cpu_list_has(&own, topology->cpus[i].id))
                weft__cpu_list_add(&reserved, topology->cpus[i].id);
        }
        if (weft__thread_set_cpus(&control->thread, &reserved) == 0)
            weft__thread_set_cpus(&control->thread, &own);
    }
    weft__unlock(&control->lock);
}

static void release_locked(struct weft__thread_control *control)
{
    if (weft__load(&control->is_confined, RELAXED))
        weft__thread_set_cpus(&control->thread, &control->own_cpus);
    weft__store(&control->is_confined, false, RELAXED);
}

void weft__control_release_slowly(struct weft__thread_control *control)
{
    weft__lock(&control->lock);
    release_locked(control);
    weft__unlock(&control->lock);
}

/* A new thread inherits its creator's mask, so a confined caller gets its own mask back first. If
 * its poll goes on, the monitor's next scan confines it again. */
int weft__schedule_start_thread(weft__thread *thread, void *(*run)(void *), void *argument)
{
    struct weft__thread_control *control = own_control;

    if (!control)
        return weft__thread_start(thread, run, argument);
    weft__lock(&control->lock);
    release_locked(control);

    int status = weft__thread_start(thread, run, argument);
    weft__unlock(&control->lock);
    return status;
}
