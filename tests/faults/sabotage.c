/* Each of these runs in the first task of an otherwise sound trial. */
#include "faults/sabotage.h"

#include "faults/supervisor.h"
#include "faults/trial.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void *volatile kept;

static void do_no_harm(void)
{
}

static void leak_heap_block(void)
{
    kept = malloc(1);
}

static void leak_pooled_block(void)
{
    kept = weft_waker_current();
}

static void leak_descriptor(void)
{
    CHECK(eventfd(0, EFD_CLOEXEC) >= 0);
}

static void leak_handle(void)
{
    weft_socket ends[2];

    CHECK_EQ(weft_socket_pair(&ends[0], &ends[1]), 0);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void leak_thread(void)
{
    pthread_t thread;

    CHECK_EQ(pthread_create(&thread, NULL, idle, NULL), 0);
}

static void lose_message(void)
{
    mint(&(struct script){0});
}

static void hang(void)
{
    idle(NULL);
}

static struct trial trial = {.subject = SCENARIO_timers, .backend = WEFT_BACKEND_EPOLL};

/* By count, not by time: the outage is begun anew if a busy machine lets it lapse. */
static void spin(void)
{
    for (unsigned strikes = 0; strikes < 1000;) {
        if (STRIKE(trial.plan.site))
            strikes++;
        else
            trial.plan.site->calls = 0;
    }
}

static void run_sabotaged_trial(void)
{
    run_trial(&trial);
    _Exit(0); /* a sanitizer's report at exit must not stand in for the checks */
}

bool is_each_sabotage_caught(void)
{
#define CASE(function, verdict)      \
    {                                \
#function, function, verdict \
    }
    static const struct {
        const char *name;
        void (*sabotage)(void);
        enum verdict verdict;
    } cases[] = {CASE(do_no_harm, PASSED),
                 CASE(leak_heap_block, FAILED),
                 CASE(leak_pooled_block, FAILED),
                 CASE(leak_descriptor, FAILED),
                 CASE(leak_handle, FAILED),
                 CASE(leak_thread, FAILED),
                 CASE(lose_message, FAILED),
                 CASE(spin, FAILED),
                 CASE(hang, HUNG)};
    bool are_all_caught = true;

    /* Only the spin calls this site. */
    struct site site = {.name = "spin", .callers = (struct caller[MOST_CALLERS]){{0}}};
    trial.plan = (struct plan){.site = &site, .fault = EAGAIN, .nth = 1, .is_lasting = true};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        trial.sabotage = cases[i].sabotage;

        bool is_right =
            supervise(run_sabotaged_trial, cases[i].verdict == HUNG ? WEFT_MS(200) : PATIENCE) ==
            cases[i].verdict;
        printf("%s: %s\n", cases[i].name, is_right ? "judged rightly" : "MISJUDGED");
        are_all_caught &= is_right;
    }
    return are_all_caught;
}
