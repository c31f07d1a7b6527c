/* The rules of rescue. */
#include "executor/policy/rescue.h"

#include "base/clock.h"

enum {
    /* The monitor may itself have displaced the worker. This returns the worker time to run again
     * and show it. */
    SECOND_READING_DELAY = 100000,
    LONGEST_SCAN_PERIOD = 1000000,
    /* The kernel gives a preempted thread its turn within a few ticks, unless it is overloaded. */
    THRESHOLDS_OF_PREEMPTION = 16,
};

enum weft__thread_activity weft__policy_classify_thread(struct weft__long_batch *long_batch,
                                                        int64_t began, int64_t now,
                                                        int64_t cpu_time, int64_t threshold)
{
    if (long_batch->began != began) {
        *long_batch =
            (struct weft__long_batch){.began = began, .since = now, .cpu_since = cpu_time};
        return WEFT__TOO_SOON;
    }

    int64_t elapsed = now - long_batch->since, ran = cpu_time - long_batch->cpu_since;

    if (elapsed < SECOND_READING_DELAY)
        return WEFT__TOO_SOON;
    /* A thread that shares its CPU may run for less than half of the time, but its total still
     * grows. */
    return ran >= elapsed / 2 || ran >= threshold / 2 ? WEFT__COMPUTING : WEFT__NOT_RUNNING;
}

bool weft__policy_is_stuck(const struct weft__long_batch *long_batch, int64_t age,
                           int64_t threshold)
{
    return (long_batch->is_held_by_task ? age : age / THRESHOLDS_OF_PREEMPTION) >= threshold;
}

bool weft__policy_is_long_batch(int64_t age, int64_t threshold)
{
    return age >= threshold / 2;
}

int64_t weft__policy_scan_period(int64_t threshold, bool is_undecided)
{
    if (is_undecided)
        return SECOND_READING_DELAY;
    return threshold / 2 < LONGEST_SCAN_PERIOD ? threshold / 2 : LONGEST_SCAN_PERIOD;
}

int64_t weft__policy_alarm_delay(int64_t threshold)
{
    return weft__later(threshold, threshold / 2);
}

unsigned weft__policy_reserved_count(unsigned count)
{
    return count < 4 ? 1 : count / 4;
}

unsigned weft__policy_confined_count(unsigned computing, unsigned cpu_count, bool has_short_work)
{
    unsigned reserve = weft__policy_reserved_count(cpu_count);

    /* With this few long polls, the kernel finds an idle CPU for short work by itself. */
    if (cpu_count == 1 || computing <= cpu_count - reserve)
        return 0;
    if (has_short_work)
        return computing;
    return computing <= cpu_count ? 0 : computing - reserve;
}
