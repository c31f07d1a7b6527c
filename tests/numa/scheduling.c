/* Where tasks are placed, and from whom they are stolen. */
#include "numa/machine.h"
#include "support/tasks.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

enum {
    BACKLOG = 16,
    SPAWNS = 100
};

WEFT_ASYNC(void, place_one_at_a_time, (), (int i, worker; WEFT_HANDLE(int) child;))
{
    WEFT_BEGIN;
    for (self->i = 0; self->i < SPAWNS / 4; self->i++) {
        CHECK_EQ(weft_spawn_pinned(weft_runtime_current(), give_worker_number(), &self->child), 0);
        CHECK_AWAIT(weft_join(&self->child, &self->worker), 0);
        CHECK_EQ(metrics_of(weft_runtime_current(), self->worker).node,
                 places[sched_getcpu()].node);
    }
    WEFT_RETURN();
}

Test(placement, keeps_to_the_callers_node_while_that_has_room)
{
    weft_runtime *runtime = START_RUNTIME(.rescue = WEFT_SWITCH_OFF);

    for (int cpu = 0; cpu < CPUS; cpu += 2)
        RUN_ON(runtime, worker_on(runtime, cpu), place_one_at_a_time());
    stop_runtime(runtime);
}

WEFT_ASYNC(void, place_a_burst, (), ())
{
    WEFT_BEGIN;
    for (int i = 0; i < SPAWNS; i++)
        CHECK_EQ(weft_spawn_pinned(weft_runtime_current(), wait_for_cancel(NULL), NULL), 0);
    WEFT_RETURN();
}

Test(placement, spills_over_from_a_loaded_node)
{
    uint64_t elsewhere = 0;

    /* Node 1 has one worker, which cannot start a task while it is placing them. */
    confine(7, 9);

    weft_runtime *runtime = START_RUNTIME(.rescue = WEFT_SWITCH_OFF);
    RUN_ON(runtime, worker_on(runtime, 7), place_a_burst());
    for (int cpu = 8; cpu <= 9; cpu++)
        elsewhere += metrics_of(runtime, worker_on(runtime, cpu)).pinned_tasks;
    cr_assert_geq(elsewhere, SPAWNS / 2);
    cr_assert_lt(elsewhere, SPAWNS);
    stop_runtime(runtime);
}

/* Every worker is held in one poll. All but the thief, on CPU 0, have a backlog. */
static struct {
    pthread_barrier_t all;
    sem_t let_victim_go;
    atomic_int count;
    int origins[CPUS * BACKLOG]; /* the CPUs of the thief's tasks, as it ran them */
} raid;

WEFT_ASYNC(void, note_if_stolen, ((int, origin)), ())
{
    WEFT_BEGIN;
    if (sched_getcpu() == 0)
        raid.origins[raid.count++] = self->origin;
    WEFT_RETURN();
}

WEFT_ASYNC(void, hold_backlog, ((int, cpu)), ())
{
    WEFT_BEGIN;
    pthread_barrier_wait(&raid.all);
    for (int i = 0; self->cpu != 0 && i < BACKLOG; i++)
        CHECK_EQ(weft_spawn(note_if_stolen(self->cpu), NULL), 0);
    pthread_barrier_wait(&raid.all);
    if (self->cpu != 0)
        sem_wait(&raid.let_victim_go);
    WEFT_RETURN();
}

Test(stealing, goes_by_core_then_cache_then_node_then_distance)
{
    weft_runtime *runtime = START_RUNTIME(.rescue = WEFT_SWITCH_OFF);
    int thief = worker_on(runtime, 0), taken[CPUS] = {0};

    pthread_barrier_init(&raid.all, NULL, CPUS + 1);
    sem_init(&raid.let_victim_go, 0, 0);
    for (int cpu = 0; cpu < CPUS; cpu++)
        CHECK_EQ(weft_spawn_to(runtime, worker_on(runtime, cpu), hold_backlog(cpu), NULL), 0);
    pthread_barrier_wait(&raid.all);
    pthread_barrier_wait(&raid.all);
    SPIN_UNTIL(metrics_of(runtime, thief).is_parked);

    for (int i = 0; i < raid.count; i++) {
        taken[raid.origins[i]]++;
        CHECK(i == 0 || places[raid.origins[i - 1]].distance_from_first <=
                            places[raid.origins[i]].distance_from_first);
    }
    /* The farther the node, the more of a backlog is left alone. */
    CHECK(0 < taken[6] && taken[6] < taken[8] && taken[8] < BACKLOG);

    weft_worker_metrics metrics = metrics_of(runtime, thief);
    CHECK_EQ(metrics.steals[WEFT_DISTANCE_CORE], BACKLOG);
    CHECK_EQ(metrics.steals[WEFT_DISTANCE_CACHE], 2 * BACKLOG);
    CHECK_EQ(metrics.steals[WEFT_DISTANCE_NODE], 2 * BACKLOG);
    CHECK_EQ(metrics.steals[WEFT_DISTANCE_REMOTE], taken[6] + taken[7] + taken[8] + taken[9]);
    for (int cpu = 1; cpu < CPUS; cpu++)
        sem_post(&raid.let_victim_go);
    stop_runtime(runtime);
}
