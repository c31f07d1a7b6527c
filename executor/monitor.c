/* Moving and ringing the monitor's alarm. */
#include "executor/monitor.h"

static int64_t oldest_batch(const struct weft__registry *registry, int64_t now)
{
    WEFT__FOR_EACH_IN_SET(number, &registry->started_set, registry->slot_count) {
        int64_t began = weft__set_has(&registry->parked_set, number)
                            ? 0
                            : weft__monitor_busy_since(registry->workers[number]);

        if (began != 0 && began < now)
            now = began;
    }
    return now;
}

/* Returning without setting the alarm is safe. Once the alarm has rung, the monitor keeps scanning
 * for as long as any worker is awake. */
void weft__monitor_postpone_alarm(struct weft__registry *registry, int64_t now)
{
    struct weft__monitor *monitor = registry->monitor;
    int64_t threshold = registry->options.stall_threshold;

    if (weft__load(&registry->stuck_count, RELAXED) > 0 || !weft__try_lock(&monitor->postponing))
        return;

    int64_t alarm_time =
        weft__later(oldest_batch(registry, now), weft__policy_alarm_delay(threshold));
    if (alarm_time > weft__load(&registry->alarm_time, RELAXED)) {
        weft__alarm_set(monitor->alarm, alarm_time);
        weft__store(&registry->alarm_time, alarm_time, RELAXED);
    }
    weft__unlock(&monitor->postponing);
}

void weft__monitor_start_sampling(struct weft__registry *registry)
{
    if (!weft__exchange(&registry->is_sampling_load, true, RELAXED))
        weft__alarm_ring(registry->monitor->alarm);
}
