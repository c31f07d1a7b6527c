/* What the checker's files share about the execution in progress. Models do not include this.
 * Everything runs on one real thread, and is reset before each execution. */
#pragma once

#include "model.h"
#include "seam.h"

#define STEP_LIMIT 20000
#define DEFAULT_PREEMPTIONS 2

/* A vector clock. The extra entry is the place, in the order of all seq_cst operations, of the
 * latest seq_cst fence that happens before this point. */
#define SC_HORIZON MODEL_THREADS
struct clock {
    uint32_t at[MODEL_THREADS + 1];
};

static inline void clock_join(struct clock *clock, const struct clock *other)
{
    for (int i = 0; i <= SC_HORIZON; i++)
        clock->at[i] = clock->at[i] > other->at[i] ? clock->at[i] : other->at[i];
}

/* explore.c: the tree of choices */

struct execution {
    bool active, is_exploring, checks_plain_accesses;
    int preemptions_left, weak_steps_left, spin_turns;
};
extern struct execution execution;

const char *verdict_name(enum model_verdict verdict);

/* Ends the execution without a failure. */
__attribute__((noreturn)) void execution_end(void);

/* Like model_choose, but any answer except 0 uses up one of `*budget`. */
unsigned execution_deviate(unsigned count, int *budget);

/* sites.c: call sites */

struct model_site {
    const struct model_call *call; /* As written. */
    int order, failure_order;      /* As run, which differs during mutation. */
    bool reached, targeted;
    uint64_t last_turn[MODEL_THREADS];
    struct model_site *next;
};

struct model_site *site_of(struct model_call *call);
struct model_site *sites_first(void); /* In order of file and line. */
const char *operation_name(enum model_operation operation);
const char *order_name(int order);

/* threads.c: scheduling */

struct thread_view {
    int id;
    struct clock clock;
    struct clock released; /* At the last release fence. */
    struct clock pending;  /* What relaxed reads have gathered for the next acquire fence. */
};
extern struct thread_view *current;

void threads_start(void (*run)(void));      /* Does not return. */
void threads_step(struct model_site *site); /* Lets others run before an atomic operation. */
void threads_step_to_futex(bool may_sleep); /* The same, before a futex call. */
void threads_count_step(void);              /* Lets nobody run, but counts towards a livelock. */
bool threads_looping(void);

bool threads_sleep_on(const void *address, bool may_time_out); /* False for a time-out. */
bool threads_wake(const void *address, int count);             /* Whether anybody slept there. */

/* locations.c: races and lifetimes */

enum access {
    PLAIN_READ,
    PLAIN_WRITE,
    ATOMIC_READ,
    ATOMIC_WRITE,
    ACCESS_KINDS,
};

struct location {
    const void *address;
    size_t size;          /* Of the atomic field. */
    struct store *newest; /* NULL before the first atomic access. */
    unsigned threads;     /* One bit for each that has accessed it. */
    uint32_t times[ACCESS_KINDS][MODEL_THREADS];
    const struct model_site *sites[ACCESS_KINDS][MODEL_THREADS];
};

void locations_reset(void);
bool location_is_ignored(const void *address);
struct location *location_find(const void *address, const struct model_site *site);
void location_access(struct location *location, enum access access, const struct model_site *site);

/* memory.c: atomics */

void memory_reset(void);
uint32_t memory_read_futex(const uint32_t *word);

/* heap.c: malloc and free */

void heap_reset(void);
void heap_check_leaks(void);
bool heap_holds(const void *address); /* Also if it has been freed. */

/* trace.c: the record of an execution */

struct trace_event {
    const struct model_site *site;
    const char *remark;
    const void *address;
    bool reads, writes;
    uint64_t read, written;
    int thread;
};

void trace_reset(void);
void trace_add(struct trace_event event);
void trace_print(FILE *report);
