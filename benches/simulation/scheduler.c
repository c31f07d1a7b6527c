/* A discrete-event model of the workers' loops: run, search, back off, park and wake. */
#include "scheduler.h"

#include "allocate.h"
#include "events.h"
#include "executor/policy.h"

#include <stdio.h>
#include <stdlib.h>

/* A searcher sees this many victims at one instant. An event for each would swamp the heap. */
#define PROBES_PER_EVENT 8

struct task {
    struct task *next;
    struct job *job;
    uint64_t work_ns, queued_at;
};

struct job {
    unsigned home, last_worker, step, unfinished;
    struct task *tasks;
};

struct worker {
    struct task *oldest, *newest, *running;
    unsigned backlog, failed_rounds;
    bool parked, searching;
    struct weft__peer *peers;
    struct weft__victims victims;
};

struct world {
    const struct machine *machine;
    const struct workload *load;
    uint64_t seed, now;
    struct weft__random random;
    struct events events;
    struct worker *workers;
    struct job *jobs;
    unsigned worker_count, job_count, searching;
    struct outcome outcome;
};

static void push(struct worker *worker, struct task *task)
{
    task->next = NULL;
    *(worker->backlog++ ? &worker->newest->next : &worker->oldest) = task;
    worker->newest = task;
}

static struct task *pop(struct worker *worker)
{
    struct task *task = worker->oldest;

    worker->oldest = task->next;
    worker->backlog--;
    return task;
}

static void resume_after(struct world *world, unsigned self, uint64_t delay_ns)
{
    world->workers[self].parked = false;
    events_push(&world->events, world->now + delay_ns, EVENT_WORKER_FREE, self);
}

static void set_searching(struct world *world, struct worker *worker, bool searching)
{
    world->searching += (unsigned)(searching - worker->searching);
    worker->searching = searching;
    worker->failed_rounds = 0;
    weft__victims_start(&worker->victims, worker->peers, world->worker_count - 1);
}

/* Wakes the nearest parked peer that would steal from here, unless somebody is searching. Returns
 * the cost to the waker. */
static unsigned call_for_help(struct world *world, struct worker *worker)
{
    struct weft__victims helpers;
    const struct weft__peer *peer;

    if (world->searching)
        return 0;
    weft__victims_start(&helpers, worker->peers, world->worker_count - 1);
    while ((peer = weft__victims_next(&helpers, &world->random)) &&
           weft__policy_steal_count(worker->backlog, peer->distance)) {
        if (world->workers[peer->worker].parked) {
            set_searching(world, &world->workers[peer->worker], true);
            resume_after(world, peer->worker, WAKE_LATENCY_NS);
            return WAKE_CALL_NS;
        }
    }
    return 0;
}

static void run_next(struct world *world, unsigned self, uint64_t spent_ns)
{
    struct worker *worker = &world->workers[self];
    struct task *task = worker->running = pop(worker);

    set_searching(world, worker, false);
    spent_ns += call_for_help(world, worker);
    world->outcome.wait_ns += world->now + spent_ns - task->queued_at;
    resume_after(world, self,
                 spent_ns + machine_run_ns(world->machine, task->work_ns, self, task->job->home));
}

static void finish(struct world *world, unsigned self, struct job *job)
{
    unsigned index = (unsigned)(job - world->jobs);

    world->outcome.tasks++;
    world->outcome.makespan_ns = world->now;
    if (--job->unfinished || ++job->step == world->load->steps)
        return;
    job->last_worker = self;
    events_push(&world->events,
                world->now + workload_pause_ns(world->load, world->seed, index, job->step),
                EVENT_JOB_READY, index);
}

/* Returns whether it took anything, and adds the time that trying took. */
static bool steal(struct world *world, unsigned self, const struct weft__peer *peer,
                  uint64_t *spent_ns)
{
    struct worker *victim = &world->workers[peer->worker];
    unsigned line_ns = machine_line_ns(world->machine, self, peer->worker);
    unsigned count = weft__policy_steal_count(victim->backlog, peer->distance);

    *spent_ns += line_ns;
    if (!count)
        return false;
    *spent_ns += 2 * line_ns + count * MOVE_TASK_NS;
    if (machine_crosses_nodes(world->machine, self, peer->worker)) {
        world->outcome.cross_steals++;
        world->outcome.cross_tasks += count;
    }
    while (count--)
        push(&world->workers[self], pop(victim));
    return true;
}

static void search(struct world *world, unsigned self)
{
    struct worker *worker = &world->workers[self];
    uint64_t spent_ns = 0;

    if (worker->failed_rounds && weft__policy_backoff(worker->failed_rounds) == WEFT__PARK_NOW) {
        set_searching(world, worker, false);
        worker->parked = true;
        return;
    }
    for (int probe = 0; probe < PROBES_PER_EVENT; probe++) {
        const struct weft__peer *peer = weft__victims_next(&worker->victims, &world->random);

        if (!peer) {
            spent_ns += weft__policy_backoff(++worker->failed_rounds) * SPIN_NS;
            weft__victims_start(&worker->victims, worker->peers, world->worker_count - 1);
            break;
        }
        if (steal(world, self, peer, &spent_ns)) {
            run_next(world, self, spent_ns);
            return;
        }
    }
    resume_after(world, self, spent_ns);
}

static void worker_free(struct world *world, unsigned self)
{
    struct worker *worker = &world->workers[self];

    if (worker->running)
        finish(world, self, worker->running->job);
    worker->running = NULL;
    if (worker->backlog) {
        run_next(world, self, 0);
        return;
    }
    if (!worker->searching && weft__policy_may_search(world->searching, world->worker_count))
        set_searching(world, worker, true);
    if (worker->searching)
        search(world, self);
    else
        worker->parked = true;
}

static void job_ready(struct world *world, unsigned index)
{
    struct job *job = &world->jobs[index];
    struct worker *worker = &world->workers[job->last_worker];

    job->unfinished = world->load->tasks_per_step;
    for (unsigned i = 0; i < job->unfinished; i++) {
        job->tasks[i] = (struct task){
            .job = job,
            .work_ns = workload_task_ns(world->load, world->seed, index, job->step, i),
            .queued_at = world->now,
        };
        push(worker, &job->tasks[i]);
    }
    if (worker->parked)
        resume_after(world, job->last_worker, WAKE_LATENCY_NS);
}

static unsigned read_load(void *context, unsigned worker)
{
    return ((struct world *)context)->workers[worker].backlog;
}

static void start_jobs(struct world *world)
{
    unsigned *homes = allocate(world->job_count, sizeof *homes), count = world->worker_count;
    struct weft__loads loads = {read_load, world};

    if (world->load->arrival == ARRIVE_SKEWED)
        workload_skew(homes, world->job_count, count, &world->random);
    for (unsigned i = 0; i < world->job_count; i++) {
        if (world->load->arrival == ARRIVE_FROM_OUTSIDE)
            homes[i] = (unsigned)weft__policy_place_from_outside(count, loads, &world->random);
        if (world->load->arrival == ARRIVE_FROM_WORKER)
            homes[i] = (unsigned)weft__policy_place(0, world->workers[0].peers, count - 1, loads,
                                                    &world->random);
        world->jobs[i] = (struct job){
            .home = homes[i],
            .last_worker = homes[i],
            .tasks = allocate(world->load->tasks_per_step, sizeof(struct task)),
        };
        job_ready(world, i);
    }
    free(homes);
}

struct outcome simulate(const struct machine *machine, const struct workload *load,
                        enum stealing stealing, uint64_t seed)
{
    unsigned workers = machine->topology.cpu_count, jobs = load->jobs_per_8_workers * workers / 8;
    struct weft__peer *peers = allocate((size_t)workers * workers, sizeof *peers);
    struct world world = {
        .machine = machine,
        .load = load,
        .seed = seed,
        .events.heap = allocate(workers + jobs, sizeof(struct event)),
        .workers = allocate(workers, sizeof(struct worker)),
        .jobs = allocate(jobs, sizeof(struct job)),
        .worker_count = workers,
        .job_count = jobs,
    };

    weft__random_seed(&world.random, seed);
    for (unsigned i = 0; i < workers; i++) {
        world.workers[i] = (struct worker){.parked = true, .peers = peers + i * workers};
        weft__policy_list_peers(stealing == STEAL_FLAT ? NULL : &machine->topology, i, workers,
                                world.workers[i].peers);
    }
    start_jobs(&world);
    while (world.events.count) {
        struct event event = events_pop(&world.events);

        world.now = event.time;
        (event.kind == EVENT_JOB_READY ? job_ready : worker_free)(&world, event.subject);
    }
    if (world.outcome.tasks != (uint64_t)jobs * load->steps * load->tasks_per_step) {
        fputs("simulation: the workers parked with tasks left\n", stderr);
        exit(1);
    }
    for (unsigned i = 0; i < jobs; i++)
        free(world.jobs[i].tasks);
    free(world.jobs);
    free(world.workers);
    free(world.events.heap);
    free(peers);
    return world.outcome;
}
