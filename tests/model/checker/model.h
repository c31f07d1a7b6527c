/* A bounded model checker for the C11 memory model. It runs a small concurrent program again and
 * again, until it has tried every schedule and every stale read within its bounds.
 *
 * Writing a model
 *
 *     static struct { int data; uint32_t ready; } shared;
 *
 *     static void reader(void *unused)
 *     {
 *         while (!weft__load(&shared.ready, ACQUIRE))
 *             weft__spin_hint();
 *         weft__note_read(&shared.data);
 *         MODEL_ASSERT(shared.data == 1);
 *     }
 *
 *     static void hand_over(void)
 *     {
 *         memset(&shared, 0, sizeof shared);
 *         model_spawn(reader, NULL);
 *         weft__note_write(&shared.data);
 *         shared.data = 1;
 *         weft__store(&shared.ready, 1, RELEASE);
 *         model_join_all();
 *     }
 *
 *     Test(example, data_is_handed_over)
 *     {
 *         cr_assert(model_check(&(struct model){.run = hand_over}));
 *     }
 *
 * - Build it, and the code under test, against the `model_checker` dependency. That swaps the
 *   macros of base/atomics.h and supplies its three functions.
 * - `run` must set up all its state each time, and must not depend on a clock or real randomness.
 * - Keep it to two or three threads of a few operations each. Use MODEL_ASSERT inside, not
 *   Criterion's assertions.
 * - Plain writes may initialise an atomic field, or reuse it, while it is not shared.
 * - Races are sought only on atomic fields and on addresses given to weft__note_read and
 *   weft__note_write, but see model_check_plain_accesses. Other plain data is free for the model's
 *   own bookkeeping.
 * - malloc, calloc, realloc, aligned_alloc and free are tracked: a block must be published before
 *   another thread uses it, every use must happen before its free, and it must not leak.
 * - A loop that waits must call weft__spin_hint or weft__thread_yield.
 * - A futex orders no memory. A wait may return early, and time out if it has a deadline.
 *
 * Limits
 *
 * - A load never sees a store that has yet to run, so load buffering is not explored.
 * - Release sequences and seq_cst follow the C++20 wording, which is what compilers implement.
 * - Threads are fibers, so they share thread-locals, but see model_thread_local.
 * - One field must be accessed at one size.
 * - Nothing is proved beyond the bounds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define MODEL_THREADS 7 /* The one that calls `run` included. */
#define MODEL_NONE (-1) /* A bound of zero, since 0 means the default. */

struct model {
    void (*run)(void);
    /* Switches away from a thread that could have gone on, in one execution. Default 2. */
    int preemptions;
    /* Stale reads, overtaken stores and early futex returns, in one execution. Default 2. */
    int weak_steps;
    /* A loop that spins longer than this is taken never to give up by itself. Default 200. */
    int spin_turns;
    /* Needing more executions than this is a failure. Default 5,000,000. */
    int executions;
    const char *name; /* For reports. */
};

/* An entry of a table of models, with optional bounds. */
#define MODEL(function, ...)                            \
    {                                                   \
        .name = #function, .run = function, __VA_ARGS__ \
    }

enum model_verdict {
    MODEL_PASSED,
    MODEL_ASSERTION,
    MODEL_RACE,
    MODEL_USE_AFTER_FREE,
    MODEL_LEAK,
    MODEL_DEADLOCK,
    MODEL_LIVELOCK,
    MODEL_CRASH,
    MODEL_UNUSABLE, /* Too large, or not repeatable: says nothing about the code under test. */
};

struct model_result {
    enum model_verdict verdict;
    unsigned long executions;
};

/* Stops at the first failing execution, and prints it to `report` unless that is NULL. */
struct model_result model_explore(const struct model *model, FILE *report);

/* Whether the model passes. A failure is printed to stderr. */
bool model_check(const struct model *model);

/* Inside a model */

int model_spawn(void (*function)(void *), void *argument);
int model_self(void);
void model_join(int thread);
void model_join_all(void); /* Every thread that the caller spawned. */

/* Tries each number in [0, count). */
unsigned model_choose(unsigned count);

/* Gives each thread its own copy of one pointer variable, which starts as NULL. */
void model_thread_local(void *variable);

/* Atomics in this range become plain accesses, which order nothing and are never preempted. It is
 * for statistics, and for fields that only one thread uses. */
void model_ignore(const void *address, size_t size);

/* For the rest of the execution, takes each plain access that the library makes to a block from
 * malloc as if it were noted. A report names the access by an offset, for `addr2line -ie PROGRAM`.
 * It does nothing unless MODEL_SEES_PLAIN_ACCESSES is defined, which takes a compiler's help. */
void model_check_plain_accesses(void);

/* Lets other threads run first, as an atomic operation does, and adds a line to the trace. */
void model_step(const char *remark);

/* Tries each runnable thread as the next to run, the caller included. That is no preemption. */
void model_let_any_run(void);

/* While this is off, one schedule runs and no read is stale. It is for long set-ups. */
void model_set_exploring(bool is_on);

/* A flag that one thread sleeps on. It adds no schedules, so stand-ins are built from it. */
struct model_signal {
    bool orders_memory; /* Whether a post happens before the wait that it ends. */
    bool is_posted;
    uint32_t clock[MODEL_THREADS + 1];
};

void model_post(struct model_signal *signal);
/* Takes the post. Returns false for a time-out, which may come at any moment. */
bool model_await(struct model_signal *signal, bool may_time_out);
/* Lets the other threads run until each is asleep or has ended. It orders no memory. */
void model_settle(void);

/* For memory that does not come from malloc, such as a frame or a pooled object. */
void model_declare_freed(const void *address, size_t size);
void model_declare_allocated(const void *address, size_t size);

#define MODEL_ASSERT(condition) \
    ((condition) ? (void)0      \
                 : model_fail(MODEL_ASSERTION, "%s:%d: %s", __FILE__, __LINE__, #condition))

__attribute__((noreturn, format(printf, 2, 3))) void model_fail(enum model_verdict verdict,
                                                                const char *format, ...);

/* Mutation: showing that the models can fail */

/* Excuses one weakening, named as the report names it, such as "pop: load &q->head ACQUIRE to
 * RELAXED". The name leaves out the line, so that the list outlives edits. */
struct model_survivor {
    const char *weakening, *reason;
};

struct model_mutation {
    const char *targets;                    /* Parts of paths, or functions, between spaces. */
    const struct model *models;             /* Ends with a zeroed entry. */
    const struct model_survivor *survivors; /* Likewise; may be NULL. */
};

/* Weakens by one step, in turn, each ordering that the models reach, and prints what became of
 * it. True if the models pass as written, reach something to weaken, and miss exactly the listed
 * weakenings. */
bool model_mutate(const struct model_mutation *mutation, FILE *report);

/* Checks each model. With MODEL_MUTATE in the environment, it is model_mutate instead, unless
 * `targets` is NULL. With MODEL_DEEPER, each model gets one more preemption, which takes many times
 * as long. */
bool model_verify(const struct model_mutation *mutation);
