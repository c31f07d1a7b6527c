/* Searching, spinning and parking. executor/parking.h has the protocol of a park. */
#include "executor/idle.h"

#include "executor/phases.h"
#include "executor/stealing.h"

#define MAIL_PAUSE WEFT_US(4)

enum {
    /* About half a microsecond, between looks that may each cost a busy peer a cache miss. */
    SPINS_BETWEEN_LOOKS = 16
};

/* The kernel wakes a thread on its waker's processor when it finds no other that is idle. */
static bool may_spin(const struct weft__worker *worker)
{
    int cpu = weft__current_cpu();

    return weft__policy_may_spin(weft__spare_cpus(worker->registry), worker->registry->cpu_limit,
                                 cpu >= 0 && cpu == weft__load(&worker->wakers_cpu, RELAXED));
}

/* A task that is waiting already is worth timing, even if no other work is likely to come. */
static int64_t spin_deadline(const struct weft__worker *worker, int64_t now)
{
    int64_t duration = worker->search.was_called ? WEFT__SPIN_TIME : worker->spin_time;

    if ((duration == 0 && !weft__search_is_timing(worker)) || !may_spin(worker))
        return now;
    return duration > 0 ? now + duration : worker->search.due;
}

/* Waiting awake for a task from another thread spares both sides a system call. Timers and I/O need
 * no such help, so they must not keep a worker spinning. */
bool weft__phase_search(struct weft__worker *worker, int64_t now)
{
    if (weft__search(worker, now, false))
        return true;

    int64_t until = spin_deadline(worker, now);
    while (now < until) {
        for (unsigned i = 0; i < SPINS_BETWEEN_LOOKS; i++) {
            if (weft__worker_has_mail(worker))
                return true;
            weft__spin_hint();
        }
        now = weft__phase_poll(worker, now);
        if (weft__worker_has_queued(worker)) {
            worker->spin_time = 0;
            return true;
        }
        if (weft__search(worker, now, false))
            return true;
    }
    weft__search_give_up(worker);
    worker->spin_time = 0;
    return false;
}

void weft__worker_announce_park(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;

    weft__search_stop(worker);
    weft__set_add(&registry->parked_set, worker->number);
    if (!weft__is_spare(worker))
        weft__fetch_add(&registry->parked, 1, RELAXED);
    weft__park_announce(&worker->park);
    /* The fence pairs with a shutdown's: it sees the tasks that ended here, or is woken. */
    if (weft__unlikely(weft__load(&registry->shared.phase, RELAXED) != WEFT__PHASE_OPEN))
        weft__registry_note_progress(registry);
}

/* What the tasks before a long sleep were like says little about those after it. */
static void relent_after_sleep(struct weft__worker *worker, int64_t idle_since)
{
    unsigned reluctance = weft__load(&worker->reluctance, RELAXED);

    if (reluctance > 0)
        weft__store(&worker->reluctance,
                    weft__policy_relent(&worker->sharing, reluctance,
                                        weft__load(&worker->long_backlog, RELAXED),
                                        weft__policy_sleep_as_work(weft__clock() - idle_since)),
                    RELAXED);
}

void weft__worker_sleep(struct weft__worker *worker, int64_t idle_since, int64_t deadline)
{
    struct weft__heap *heap = worker->context.heap;
    int64_t next_timer = weft__wheel_next(&worker->wheel);

    if (next_timer < worker->next_timer_wake)
        next_timer = worker->next_timer_wake;
    weft__count(&worker->counters.parks, 1);
    deadline = weft__heap_park(heap, idle_since, next_timer < deadline ? next_timer : deadline);
    worker->driver->methods->wait(worker->driver, deadline);
    weft__heap_unpark(heap);
    relent_after_sleep(worker, idle_since);
    worker->spin_time = weft__load(&worker->park, RELAXED) == WEFT__AWAKE
                            ? weft__policy_spin_time(weft__clock() - idle_since)
                            : 0;
}

void weft__worker_end_park(struct weft__worker *worker)
{
    struct weft__registry *registry = worker->registry;
    uint32_t was = weft__park_end(&worker->park);

    weft__set_remove(&registry->parked_set, worker->number);
    if (was == WEFT__PARKED && !weft__is_spare(worker))
        weft__fetch_sub(&registry->parked, 1, RELAXED);
    if (was >= WEFT__CALLED)
        weft__search_answer(worker, registry->workers[was - WEFT__CALLED]);
}

void weft__worker_let_mail_gather(const struct weft__worker *worker, int64_t began, int64_t now)
{
    if (now - began >= MAIL_PAUSE || weft__worker_has_queued(worker) || !may_spin(worker))
        return;
    while (weft__clock() - now < MAIL_PAUSE)
        weft__spin_hint();
}
