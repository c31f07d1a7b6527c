/* Stands in for the two things that the runtime's threads sleep on, other than futexes: the epoll
 * driver's poller and the monitor's alarm. No scenario does I/O, so a poller is only its doorbell.
 */
#include "base/alarm.h"
#include "base/clock.h"
#include "io/drivers/posix/poller.h"
#include "machine.h"

#include <errno.h>
#include <stdlib.h>

enum {
    CALL_TIME = 500 /* nanoseconds */
};

/* An alarm serves for both. */
struct weft__alarm {
    bool has_rung;
    int64_t instant;
};

static struct weft__alarm doorbells[MOST_THREADS];
static int doorbell_count;

int weft__alarm_create(struct weft__alarm **alarm)
{
    if (doorbell_count == MOST_THREADS)
        return -EMFILE;
    *alarm = &doorbells[doorbell_count++];
    (*alarm)->instant = WEFT__NEVER;
    return 0;
}

void weft__alarm_destroy(struct weft__alarm *alarm)
{
    (void)alarm;
}

/* The sleeper wakes only to take the new instant, and goes back to sleep. */
void weft__alarm_set(struct weft__alarm *alarm, int64_t instant)
{
    machine_compute(CALL_TIME);
    alarm->instant = instant;
    machine_wake(alarm, 1);
}

void weft__alarm_ring(struct weft__alarm *alarm)
{
    machine_compute(CALL_TIME);
    alarm->has_rung = true;
    machine_wake(alarm, 1);
}

/* Says whether it rang. */
static bool wait_for(struct weft__alarm *alarm, int64_t deadline)
{
    machine_compute(CALL_TIME);
    while (!alarm->has_rung && machine_now() < deadline && machine_now() < alarm->instant)
        machine_wait(alarm, deadline < alarm->instant ? deadline : alarm->instant);
    if (machine_now() >= alarm->instant)
        alarm->instant = WEFT__NEVER;

    bool has_rung = alarm->has_rung;

    alarm->has_rung = false;
    return has_rung;
}

void weft__alarm_wait(struct weft__alarm *alarm, int64_t deadline)
{
    wait_for(alarm, deadline);
}

int weft__poller_open(struct weft__poller *poller)
{
    struct weft__alarm *doorbell;

    poller->set = -1;
    poller->doorbell = doorbell_count;
    return weft__alarm_create(&doorbell);
}

void weft__poller_close(const struct weft__poller *poller)
{
    (void)poller;
}

void weft__poller_wake(const struct weft__poller *poller)
{
    weft__alarm_ring(&doorbells[poller->doorbell]);
}

int weft__poller_register(const struct weft__poller *poller, int descriptor, uint32_t old_mask,
                          uint32_t mask, void *tag)
{
    (void)poller, (void)descriptor, (void)old_mask, (void)mask, (void)tag;
    return -ENOTSUP;
}

static void collect(const struct weft__poller *poller, struct weft__events *events,
                    int64_t deadline)
{
    events->count = wait_for(&doorbells[poller->doorbell], deadline);
    events->list[0] = (struct epoll_event){.events = EPOLLIN};
}

void weft__poller_poll(const struct weft__poller *poller, struct weft__events *events,
                       unsigned most)
{
    (void)most;
    collect(poller, events, 0);
}

void weft__poller_wait(struct weft__poller *poller, struct weft__events *events, int64_t deadline)
{
    collect(poller, events, deadline);
}
