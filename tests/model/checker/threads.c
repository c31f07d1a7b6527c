/* Runs a model's threads as fibers, and decides which goes next: at atomic operations, in spin
 * loops, and when one sleeps or ends. */
#include "execution.h"

#include "base/atomics.h"
#include "base/thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_SIZE (256 * 1024)
#define GUARD_SIZE (64 * 1024)
/* In one execution. Without a limit, some loops would never be explored out. */
#define LONE_SPINS 3

enum state {
    RUNNABLE,
    JOINING,
    SETTLING,
    SLEEPING,
    FINISHED,
};

static struct thread {
    struct thread_view view;
    enum state state;
    void (*function)(void *);
    void *argument;
    int parent;
    unsigned last_ran;
    bool just_started;
    void *local; /* Its copy of `*local_variable`, while another thread runs. */

    const void *awaited; /* A futex word, a signal, or the thread being joined. */
    bool has_deadline;

    /* A turn is what a thread does between two spin hints. */
    uint64_t turn;
    bool turn_acted, turn_was_new;
    int lone_turns; /* Above 0 while the thread spins with all the others held back. */
} threads[MODEL_THREADS], *self;

static ucontext_t contexts[MODEL_THREADS];
static int thread_count, lone_spins_left;
static unsigned steps, switches;
static uint64_t executions;
static void (*model_run)(void);
static void *local_variable;
struct thread_view *current;

void threads_count_step(void)
{
    if (!execution.active)
        model_fail(MODEL_UNUSABLE, "an atomic operation was called");
    if (++steps > STEP_LIMIT)
        model_fail(MODEL_LIVELOCK, "thread %d is still looping after %d steps", current->id,
                   STEP_LIMIT);
}

static void switch_to(struct thread *next)
{
    struct thread *previous = self;

    /* A sleeper that is picked without a wake-up has timed out, and still has `awaited` set. */
    next->state = RUNNABLE;
    if (next == previous)
        return;
    previous->last_ran = ++switches;
    if (local_variable) {
        memcpy(&previous->local, local_variable, sizeof previous->local);
        memcpy(local_variable, &next->local, sizeof next->local);
    }
    self = next;
    current = &next->view;
    swapcontext(&contexts[previous->view.id], &contexts[next->view.id]);
}

/* Appends the other threads that are runnable, or else those that could time out, with the
 * longest idle first. Taking the first is therefore fair. */
static unsigned list_others(struct thread **list, unsigned count, enum state state)
{
    unsigned first = count;

    for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state != state || (state == RUNNABLE ? thread == self : !thread->has_deadline))
            continue;
        unsigned at = count++;

        for (; at > first && list[at - 1]->last_ran > thread->last_ran; at--)
            list[at] = list[at - 1];
        list[at] = thread;
    }
    return count;
}

static void offer_preemption(void)
{
    struct thread *list[MODEL_THREADS] = {self};

    threads_count_step();
    /* The choice to start this thread was a choice to run its first operation. */
    if (!self->just_started && !self->lone_turns && execution.preemptions_left) {
        unsigned count = list_others(list, list_others(list, 1, RUNNABLE), SLEEPING);

        switch_to(list[execution_deviate(count, &execution.preemptions_left)]);
    }
    self->just_started = false;
}

void threads_step(struct model_site *site)
{
    if (execution.active) {
        if (site->last_turn[current->id] + 1 < self->turn) {
            self->turn_was_new = true;
            self->lone_turns = 0;
        }
        site->last_turn[current->id] = self->turn;
        self->turn_acted = true;
    }
    offer_preemption();
}

bool threads_looping(void)
{
    return !self->turn_was_new;
}

/* Hands over from a thread that cannot go on. That is no preemption, so every heir is tried. */
static void block(enum state state)
{
    struct thread *list[MODEL_THREADS];

    self->state = state;
    self->lone_turns = 0;
    unsigned count = list_others(list, 0, RUNNABLE);

    if (count) {
        switch_to(list[model_choose(count)]);
        return;
    }
    for (struct thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state == SETTLING) {
            switch_to(thread);
            return;
        }
    }
    if ((count = list_others(list, 0, SLEEPING))) {
        switch_to(list[execution_deviate(count, &execution.preemptions_left)]);
        return;
    }
    for (int id = 0; id < thread_count; id++)
        if (threads[id].state == SLEEPING)
            model_fail(MODEL_DEADLOCK, "nobody is left to wake thread %d from %p", id,
                       threads[id].awaited);
    for (int id = 0; id < thread_count; id++)
        if (threads[id].state == JOINING)
            model_fail(MODEL_DEADLOCK, "thread %d waits for ever in a join", id);
    heap_check_leaks();
    execution_end();
}

/* A spinning thread gives way, so that what it waits for can happen. But many loops give up after
 * a while and sleep, and giving way would hide that path. So a loop is also tried alone, until it
 * reaches a call site that its last turn did not. */
void weft__spin_hint(void)
{
    struct thread *list[MODEL_THREADS];

    threads_count_step();
    if (!self->turn_acted)
        return;
    bool entering = self->turn_was_new;

    trace_add((struct trace_event){.remark = "spins"});
    self->turn++;
    self->turn_acted = self->turn_was_new = false;
    if (self->lone_turns) {
        /* It waits for ever, and the executions in which it gave way cover that. */
        if (++self->lone_turns > execution.spin_turns)
            execution_end();
        return;
    }
    unsigned count = list_others(list, list_others(list, 0, RUNNABLE), SLEEPING);

    if (count && entering && execution_deviate(2, &lone_spins_left))
        self->lone_turns = 1;
    else if (count)
        switch_to(list[execution_deviate(count, &execution.preemptions_left)]);
}

void weft__thread_yield(void)
{
    weft__spin_hint();
}

void threads_step_to_futex(bool may_sleep)
{
    if (may_sleep)
        self->lone_turns = 0;
    offer_preemption();
}

void model_step(const char *remark)
{
    offer_preemption();
    trace_add((struct trace_event){.remark = remark});
}

void model_let_any_run(void)
{
    struct thread *list[MODEL_THREADS] = {self};

    switch_to(list[model_choose(list_others(list, 1, RUNNABLE))]);
    self->just_started = true;
}

bool threads_sleep_on(const void *address, bool may_time_out)
{
    self->awaited = address;
    self->has_deadline = may_time_out;
    block(SLEEPING);
    return !self->awaited;
}

bool threads_wake(const void *address, int count)
{
    struct thread *sleepers[MODEL_THREADS];
    unsigned found = 0;

    for (struct thread *thread = threads; thread < threads + thread_count; thread++)
        if (thread->state == SLEEPING && thread->awaited == address)
            sleepers[found++] = thread;
    for (unsigned left = found; count > 0 && left; count--) {
        unsigned index = (unsigned)count < left ? model_choose(left) : 0;

        sleepers[index]->state = RUNNABLE;
        sleepers[index]->awaited = NULL;
        sleepers[index] = sleepers[--left];
    }
    return found > 0;
}

void model_settle(void)
{
    block(SETTLING);
}

void model_thread_local(void *variable)
{
    local_variable = memset(variable, 0, sizeof self->local);
}

static void thread_main(void)
{
    self->function(self->argument);
    trace_add((struct trace_event){.remark = "ends"});
    for (struct thread *thread = threads; thread < threads + thread_count; thread++)
        if (thread->state == JOINING && thread->awaited == self)
            thread->state = RUNNABLE;
    block(FINISHED);
}

__attribute__((noinline)) static void prepare_fiber(int id)
{
    static char *stacks[MODEL_THREADS];

    if (!stacks[id]) {
        char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

        if (memory == MAP_FAILED || mprotect(memory, GUARD_SIZE, PROT_NONE))
            model_fail(MODEL_UNUSABLE, "no memory for a stack");
        stacks[id] = memory + GUARD_SIZE;
    }
    getcontext(&contexts[id]);
    contexts[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = STACK_SIZE};
    contexts[id].uc_link = NULL;
    makecontext(&contexts[id], thread_main, 0);
}

int model_spawn(void (*function)(void *), void *argument)
{
    if (thread_count == MODEL_THREADS)
        model_fail(MODEL_UNUSABLE, "too many threads");
    int id = thread_count++;

    threads[id] = (struct thread){
        .view = {.id = id, .clock = id ? current->clock : (struct clock){{0}}},
        .function = function,
        .argument = argument,
        .parent = id ? current->id : -1,
        .just_started = id != 0,
        /* Well past the turns that sites remember from earlier executions. */
        .turn = executions * 2 * STEP_LIMIT,
        .turn_was_new = true,
    };
    self->just_started = false;
    prepare_fiber(id);
    return id;
}

int model_self(void)
{
    return current->id;
}

void model_join(int id)
{
    if (id < 0 || id >= thread_count)
        model_fail(MODEL_UNUSABLE, "there is no thread %d to join", id);
    if (threads[id].state != FINISHED) {
        self->awaited = &threads[id];
        block(JOINING);
    }
    clock_join(&current->clock, &threads[id].view.clock);
}

void model_join_all(void)
{
    for (int id = 0; id < thread_count; id++)
        if (threads[id].parent == current->id)
            model_join(id);
}

static void run_model(void *unused)
{
    (void)unused;
    model_run();
}

void threads_start(void (*run)(void))
{
    model_run = run;
    local_variable = NULL;
    executions++;
    thread_count = 0;
    steps = switches = 0;
    lone_spins_left = LONE_SPINS;
    self = threads;
    current = &self->view;
    model_spawn(run_model, NULL);
    setcontext(&contexts[0]);
    abort();
}
