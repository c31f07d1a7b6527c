/* The costs behind the rules of sharing. Each is a property of processors, in nanoseconds. */
#include "executor/policy/sharing.h"

enum {
    /* A worker takes about this long to wake, so a longer wait is always worth sharing. */
    LONG_WAIT = 50000,
    /* A task brings a few cache lines with it. */
    COST_OF_MOVING = 100,
    /* Once tasks are on two processors, an operation on what they share may miss the cache. */
    COST_OF_OPERATION = 120,
    /* A task that has moved makes these to bring its sockets along. */
    COST_OF_SYSTEM_CALL = 2500,
    /* The watching and the steal itself, for both sides. */
    COST_OF_STEAL = 2000,

    FEW_CHILDREN = 4,
    SHORTEST_PATIENCE = 1000,
    LONGEST_PATIENCE = 16000,
    /* A mistake costs about WEFT__SPIN_TIME, and this allows one in fifty times as long. */
    RELENTING_PERIOD = 50 * WEFT__SPIN_TIME,
};

/* The time that the batch would have saved its worker, had a peer run it. */
static int64_t gain_of(const struct weft__batch_report *batch)
{
    return batch->elapsed - (int64_t)batch->operations * COST_OF_OPERATION -
           (int64_t)batch->system_calls * COST_OF_SYSTEM_CALL;
}

unsigned weft__policy_long_backlog(struct weft__sharing *sharing,
                                   const struct weft__batch_report *batch)
{
    const int64_t most = weft__policy_call_backlog(WEFT__MOST_RELUCTANCE);
    /* A task that yields is moved only once for all its polls. */
    unsigned tasks = batch->yields < batch->polls ? batch->polls - batch->yields : 1;

    sharing->mean_gain += (gain_of(batch) / tasks - COST_OF_MOVING - sharing->mean_gain) / 8;
    if (sharing->mean_gain <= LONG_WAIT / most)
        return (unsigned)most;
    return (unsigned)(LONG_WAIT / sharing->mean_gain + 1);
}

unsigned weft__policy_relent(struct weft__sharing *sharing, unsigned reluctance,
                             unsigned long_backlog, int64_t elapsed)
{
    if (reluctance == 0)
        return 0;
    sharing->busy_time += elapsed;
    if (sharing->busy_time >= RELENTING_PERIOD) {
        int64_t steps = sharing->busy_time / RELENTING_PERIOD;

        sharing->busy_time = 0;
        reluctance = steps < (int64_t)reluctance ? reluctance - (unsigned)steps : 0;
    }
    /* A backlog that will wait long is worth a call, whatever became of earlier ones. */
    while (reluctance > 1 && weft__policy_call_backlog(reluctance - 1) >= long_backlog)
        reluctance--;
    return reluctance;
}

bool weft__policy_calls_before_batch(size_t waiting, unsigned reluctance, unsigned long_backlog)
{
    return waiting >= long_backlog || waiting >= weft__policy_call_backlog(reluctance);
}

bool weft__policy_is_long_wait(int64_t wait)
{
    return wait >= LONG_WAIT;
}

bool weft__policy_steals_at_once(size_t backlog, unsigned long_backlog, unsigned reluctance)
{
    /* A lone task may be the one that its worker is about to run. */
    return reluctance == 0 || (backlog >= long_backlog && backlog > 1);
}

size_t weft__policy_children_to_steal(size_t backlog, unsigned long_backlog)
{
    /* Cheap polls suggest a tree, whose oldest few children are most of its work. */
    return backlog >= long_backlog ? backlog : FEW_CHILDREN;
}

int64_t weft__policy_patience(unsigned reluctance)
{
    int64_t patience = ((int64_t)SHORTEST_PATIENCE << reluctance) / 2;

    return patience <= LONGEST_PATIENCE ? patience : 0;
}

bool weft__policy_steal_paid(const struct weft__batch_report *batch, unsigned stolen,
                             bool has_work_left)
{
    int64_t gain = gain_of(batch);

    /* Work that goes on will repay the move, unless it runs at a loss. */
    if (has_work_left && batch->polls > stolen)
        return gain > 0;
    return gain >= COST_OF_STEAL + (int64_t)stolen * COST_OF_MOVING;
}

unsigned weft__policy_judge(unsigned reluctance, bool has_paid)
{
    if (has_paid)
        return reluctance > 0 ? reluctance - 1 : 0;
    return reluctance < WEFT__MOST_RELUCTANCE ? reluctance + 1 : reluctance;
}

bool weft__policy_may_spin(int spare_cpus, unsigned cpu_count, bool shares_wakers_cpu)
{
    return cpu_count > 1 && spare_cpus >= 0 && !shares_wakers_cpu;
}

int64_t weft__policy_spin_time(int64_t idle_time)
{
    /* The time includes its own waking and perhaps the sender's, which spinning would save. A spin
     * that is shorter than the wait is pure loss, so it covers the wait with a margin. */
    const int64_t longest = 2 * WEFT__SPIN_TIME, covering = idle_time + idle_time / 4;

    if (idle_time >= longest)
        return 0;
    return covering < WEFT__SPIN_TIME ? WEFT__SPIN_TIME : covering < longest ? covering : longest;
}
