/* A site is one kind of call that can go wrong. A plan says which call of it does, and how. */
#pragma once

#include "support/harness.h"

/* In place of an errno: the call moves only half of the bytes. */
#define SHORT 10000

enum family {
    ALLOCATIONS,
    SYSTEM_CALLS,
    COMPLETIONS,
    CANCELLATIONS,
    FAMILIES
};

/* The lists end at a zero. */
struct site {
    const char *name;
    enum family family;
    int hidden[6];    /* faults that the program must never notice */
    int reported[14]; /* those that it may be given as its error */
    int lasting;      /* a shortage that is also tried for a while, to find spins */
    atomic_uint calls;
    struct site *next;
};

extern struct site *sites;

#define SITE(identifier, its_family, ...)                            \
    static struct site identifier##_site = {                         \
        .name = #identifier, .family = (its_family), __VA_ARGS__};   \
    __attribute__((constructor)) static void list_##identifier(void) \
    {                                                                \
        identifier##_site.next = sites;                              \
        sites = &identifier##_site;                                  \
    }                                                                \
    struct site

struct plan {
    struct site *site; /* NULL only counts the calls */
    int fault;
    unsigned nth;    /* from 1 */
    bool is_lasting; /* later calls fail too, for a while */
};

/* Call it while the library has no thread. The plan is in force from `arm` to `disarm`. */
void set_plan(struct plan plan);
void arm(void);
/* Gives how many calls met the fault. */
unsigned disarm(void);

/* Counts a call, and gives its fault or 0. Any thread. */
int strike(struct site *site);

/* What the library holds through the calls that are wrapped. */
struct holdings {
    long blocks, mapped_bytes, threads;
};
struct holdings count_holdings(void);

/* The task that a cancellation reaches as well as the running one. */
void aim_cancellation_at_caller(void);

/* Says whether a transfer on it may be cut short, as a datagram may not. */
bool is_stream(int descriptor);
