/* Observing and confining a worker's thread, under its lock. */
#include "executor/steering.h"

#include "task/scheduler.h"

static __thread struct weft__steering *own_steering;

void weft__steering_attach(struct weft__steering *steering)
{
    weft__lock(&steering->lock);
    steering->thread = weft__thread_identify();
    steering->is_attached = true;
    own_steering = steering;
    weft__unlock(&steering->lock);
}

void weft__steering_detach(struct weft__steering *steering)
{
    weft__lock(&steering->lock);
    steering->is_attached = false;
    own_steering = NULL;
    weft__store(&steering->is_confined, false, RELAXED);
    weft__unlock(&steering->lock);
}

int64_t weft__steering_cpu_time(struct weft__steering *steering)
{
    weft__lock(&steering->lock);
    int64_t time = steering->is_attached ? weft__thread_cpu_time(&steering->thread) : 0;
    weft__unlock(&steering->lock);
    return time;
}

enum weft__thread_state weft__steering_state(struct weft__steering *steering)
{
    weft__lock(&steering->lock);
    enum weft__thread_state state =
        steering->is_attached ? weft__thread_state(&steering->thread) : WEFT__THREAD_UNKNOWN;
    weft__unlock(&steering->lock);
    return state;
}

/* The system refuses an empty mask, which leaves a worker that is bound to a reserved CPU alone. */
static bool narrow(struct weft__steering *steering, const struct weft__topology *topology,
                   unsigned reserve)
{
    if (weft__thread_get_cpus(&steering->thread, &steering->own_cpus) < 0)
        return false;

    struct weft__cpu_list rest = steering->own_cpus;
    for (unsigned i = 0; i < reserve; i++)
        weft__cpu_list_remove(&rest, topology->cpus[i].id);
    return weft__thread_set_cpus(&steering->thread, &rest) == 0;
}

void weft__steering_confine(struct weft__steering *steering, const struct weft__topology *topology,
                            unsigned reserve)
{
    if (weft__load(&steering->is_confined, RELAXED))
        return;
    weft__lock(&steering->lock);
    weft__store(&steering->is_confined,
                steering->is_attached && narrow(steering, topology, reserve), RELAXED);
    weft__unlock(&steering->lock);
}

/* The kernel moves a runnable thread before the first call returns, and it stays after the second.
 */
void weft__steering_move_to_reserve(struct weft__steering *steering,
                                    const struct weft__topology *topology, unsigned reserve)
{
    struct weft__cpu_list own, reserved = {0};

    weft__lock(&steering->lock);
    if (steering->is_attached && weft__thread_get_cpus(&steering->thread, &own) == 0) {
        for (unsigned i = 0; i < reserve; i++) {
            if (weft__cpu_list_has(&own, topology->cpus[i].id))
                weft__cpu_list_add(&reserved, topology->cpus[i].id);
        }
        if (weft__thread_set_cpus(&steering->thread, &reserved) == 0)
            weft__thread_set_cpus(&steering->thread, &own);
    }
    weft__unlock(&steering->lock);
}

static void release_locked(struct weft__steering *steering)
{
    if (weft__load(&steering->is_confined, RELAXED))
        weft__thread_set_cpus(&steering->thread, &steering->own_cpus);
    weft__store(&steering->is_confined, false, RELAXED);
}

void weft__steering_release_slowly(struct weft__steering *steering)
{
    weft__lock(&steering->lock);
    release_locked(steering);
    weft__unlock(&steering->lock);
}

/* If the poll goes on, the monitor's next look confines the caller again. */
int weft__schedule_start_thread(weft__thread *thread, void *(*run)(void *), void *argument)
{
    struct weft__steering *steering = own_steering;

    if (!steering)
        return weft__thread_start(thread, run, argument);
    weft__lock(&steering->lock);
    release_locked(steering);

    int status = weft__thread_start(thread, run, argument);
    weft__unlock(&steering->lock);
    return status;
}
