/* The rules of rescue. */
#include "executor/policy/rescue.h"

#include "base/clock.h"

enum {
    /* Long enough for a thread that the monitor itself has displaced to show that it runs. */
    SECOND_LOOK = 100000,
    LONGEST_LOOK_PERIOD = 1000000,
    /* The kernel gives a preempted thread its turn within a few ticks, unless it is overloaded. */
    THRESHOLDS_OF_PREEMPTION = 16,
};

enum weft__finding weft__policy_examine(struct weft__suspicion *suspicion, int64_t began,
                                        int64_t now, int64_t cpu_time, int64_t threshold)
{
    if (suspicion->began != began) {
        *suspicion = (struct weft__suspicion){.began = began, .since = now, .cpu_since = cpu_time};
        return WEFT__TOO_SOON;
    }

    int64_t watched = now - suspicion->since, ran = cpu_time - suspicion->cpu_since;

    if (watched < SECOND_LOOK)
        return WEFT__TOO_SOON;
    /* A thread that shares its processor shows itself by the total. */
    return ran >= watched / 2 || ran >= threshold / 2 ? WEFT__COMPUTING : WEFT__NOT_RUNNING;
}

bool weft__policy_is_stuck(const struct weft__suspicion *suspicion, int64_t age, int64_t threshold)
{
    return (suspicion->has_culprit ? age : age / THRESHOLDS_OF_PREEMPTION) >= threshold;
}

bool weft__policy_is_suspect(int64_t age, int64_t threshold)
{
    return age >= threshold / 2;
}

int64_t weft__policy_look_period(int64_t threshold, bool is_undecided)
{
    if (is_undecided)
        return SECOND_LOOK;
    return threshold / 2 < LONGEST_LOOK_PERIOD ? threshold / 2 : LONGEST_LOOK_PERIOD;
}

int64_t weft__policy_alarm_delay(int64_t threshold)
{
    return weft__later(threshold, threshold / 2);
}

unsigned weft__policy_reserve(unsigned count)
{
    return count < 4 ? 1 : count / 4;
}

unsigned weft__policy_confined_count(unsigned computing, unsigned cpu_count, bool has_short_work)
{
    unsigned reserve = weft__policy_reserve(cpu_count);

    /* With fewer, the kernel finds short work an idle processor by itself. */
    if (cpu_count == 1 || computing <= cpu_count - reserve)
        return 0;
    if (has_short_work)
        return computing;
    return computing <= cpu_count ? 0 : computing - reserve;
}
