/* The drivers look the same to a program, from inside and from outside.
 *
 * `WEFT_TEST_SEQUENCES` sets how many sequences are played, and `WEFT_TEST_SEED` the first seed. */
#include "io/differential/play.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_SEQUENCES = UNDER_SANITIZER ? 20 : 40
};

static struct sequence sequence;
static struct sight sights[2][STEPS];

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);

    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

/* On one CPU, packets arrive in the order that they were sent. The peers write to closed ends. */
static void prepare_process(void)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_assert(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
}

TestSuite(differential, .init = prepare_process);

/* Plays a seed on epoll and on `other`. If they differ, it prints how and gives true. */
static bool find_difference(uint64_t seed, weft_backend other, enum fault fault, FILE *report)
{
    const char *names[] = {"epoll", other == WEFT_BACKEND_EPOLL ? "epoll again" : "io_uring"};

    draw_sequence(&sequence, seed);
    play(&sequence, WEFT_BACKEND_EPOLL, NO_FAULT, sights[0]);
    play(&sequence, other, fault, sights[1]);

    int step = first_difference(sights[0], sights[1]);
    if (step >= 0)
        print_difference(report, &sequence, step, names, sights[0], sights[1]);
    return step >= 0;
}

static void check_plays_agree(weft_backend other, uint64_t count)
{
    uint64_t first = setting("WEFT_TEST_SEED", 1);
    int played[ACTIONS] = {0};

    for (uint64_t seed = first; seed < first + count; seed++) {
        cr_assert_not(find_difference(seed, other, NO_FAULT, stderr));
        for (int i = 0; i < STEPS; i++)
            played[sequence.steps[i].action] += sights[0][i].own.value != SKIPPED;
    }
    /* An action that is always skipped would make the agreement worth less than it seems. */
    for (int action = 0; count >= USUAL_SEQUENCES && action < ACTIONS; action++)
        cr_assert_gt(played[action], 0, "action %d was never played", action);
}

Test(differential, io_uring_and_epoll_look_the_same)
{
    weft_runtime_options options = {.workers = 1, .backend = WEFT_BACKEND_IO_URING};
    weft_runtime *probe;

    if (weft_runtime_create(&probe, &options) < 0)
        cr_skip_test("%s", weft_runtime_create_error());
    weft_runtime_destroy(probe);
    check_plays_agree(WEFT_BACKEND_IO_URING, setting("WEFT_TEST_SEQUENCES", USUAL_SEQUENCES));
}

/* If this fails too, the cause is a race, in the driver or in the player. */
Test(differential, one_driver_always_looks_the_same)
{
    check_plays_agree(WEFT_BACKEND_EPOLL,
                      (setting("WEFT_TEST_SEQUENCES", USUAL_SEQUENCES) + 3) / 4);
}

static void check_fault_is_found(enum fault fault)
{
    char *report = NULL, repeat[40];
    size_t size = 0;
    FILE *stream = open_memstream(&report, &size);
    int seed = 1;

    while (!find_difference((uint64_t)seed, WEFT_BACKEND_EPOLL, fault, stream))
        cr_assert_lt(++seed, 25, "the fault went unnoticed");
    cr_assert_eq(fclose(stream), 0);
    (void)snprintf(repeat, sizeof repeat, "WEFT_TEST_SEED=%d ", seed);
    cr_assert(strstr(report, repeat) && strstr(report, "  0: slot 0"), "%s", report);
    free(report);
}

Test(differential, a_driver_that_reads_ahead_would_be_found)
{
    check_fault_is_found(READS_AHEAD);
}

Test(differential, a_driver_that_closes_late_would_be_found)
{
    check_fault_is_found(CLOSES_LATE);
}

Test(differential, a_driver_that_shuts_a_socket_down_to_close_it_would_be_found)
{
    check_fault_is_found(SHUTS_DOWN_ON_CLOSE);
}
