/* Checks the counter of benches/contention on patterns whose counts are known. It is compiled as
 * the library is. */
#include "base/atomics.h"
#include "benches/contention/caches.h"
#include "benches/contention/machine.h"
#include "benches/contention/verdict.h"

#include <err.h>
#include <string.h>

enum {
    THREADS = 100,
    ROUNDS = 50,
    ROUND_TIME = 100000, /* nanoseconds, as is the next */
    STEP_TIME = 200,
};

#define EXPECT(actual, expected)                                                             \
    do {                                                                                     \
        long long actual_ = (long long)(actual), expected_ = (expected);                     \
        if (actual_ != expected_)                                                            \
            errx(1, "line %d: %s is %lld, not %lld", __LINE__, #actual, actual_, expected_); \
    } while (0)

static struct {
    _Alignas(LINE_SIZE) WEFT__ATOMIC(uint32_t) atomic;
    volatile uint32_t plain[2];
} lines[THREADS];

static __thread volatile unsigned own = 7;
static struct tally tally;

typedef void action(unsigned number);

static struct {
    _Alignas(LINE_SIZE) action *act;
    int64_t start;
} trial;

/* Each thread acts once a round, at its own moment. */
static void *act_in_turn(void *line)
{
    unsigned number = (unsigned)((__typeof__(&lines[0]))line - lines);

    for (int64_t round = 0; round < ROUNDS; round++) {
        machine_compute(trial.start + round * ROUND_TIME + (int64_t)number * STEP_TIME -
                        machine_now());
        trial.act(number);
    }
    return NULL;
}

/* The test's own bookkeeping must not count. */
__attribute__((no_sanitize_thread)) static void run(action *act)
{
    unsigned threads[THREADS];

    memset(&tally, 0, sizeof tally);
    trial.act = act;
    trial.start = machine_now() + ROUND_TIME;
    caches_count_into(&tally);
    for (unsigned i = 0; i < THREADS; i++)
        threads[i] = machine_start(act_in_turn, &lines[i]);
    for (unsigned i = 0; i < THREADS; i++)
        machine_join(threads[i]);
    caches_count_into(NULL);
    caches_settle();
}

static void add_to_own_line(unsigned number)
{
    own = own + 1;
    EXPECT(weft__fetch_add(&lines[number].atomic, 1, RELAXED) + 8, own);
}

static void add_to_one_line(unsigned number)
{
    (void)number;
    weft__fetch_add(&lines[0].atomic, 1, RELAXED);
}

static void read_every_line(unsigned number)
{
    (void)number;
    for (unsigned i = 0; i < THREADS; i++)
        (void)weft__load(&lines[i].atomic, RELAXED);
}

static void write_once_for_all_to_read_twice(unsigned number)
{
    if (number == 0)
        weft__store(&lines[1].atomic, 0, RELAXED);
    (void)weft__load(&lines[1].atomic, RELAXED);
    (void)weft__load(&lines[1].atomic, RELAXED);
}

static void fail_to_swap(unsigned number)
{
    uint32_t expected = number + 1;

    EXPECT(weft__cas(&lines[1].atomic, &expected, 1, RELAXED, RELAXED), false);
}

static void write_beside_another(unsigned number)
{
    if (number < 2)
        lines[2].plain[number] = number;
}

static uint64_t handovers_at_busiest_site(void)
{
    uint64_t most = 0;

    for (size_t i = 0; i < MOST_SITES; i++)
        most = tally.sites[i].handovers > most ? tally.sites[i].handovers : most;
    return most;
}

int main(void)
{
    machine_boot();
    run(add_to_own_line);
    EXPECT(tally.handovers, 0);

    /* Threads that ran one after the other would give THREADS. */
    run(add_to_one_line);
    EXPECT(tally.atomic_handovers, THREADS * ROUNDS);
    EXPECT(handovers_at_busiest_site(), THREADS * ROUNDS);
    EXPECT(tally.busiest_line.handovers, THREADS * ROUNDS);
    EXPECT(lines[0].atomic, ROUNDS + THREADS * ROUNDS);

    run(read_every_line);
    EXPECT(tally.handovers, 0);

    run(write_once_for_all_to_read_twice);
    EXPECT(tally.handovers, THREADS * ROUNDS);
    EXPECT(handovers_at_busiest_site(), (THREADS - 1) * ROUNDS);

    run(fail_to_swap);
    EXPECT(tally.atomic_handovers, THREADS * ROUNDS);

    run(write_beside_another);
    EXPECT(tally.handovers, 2 * ROUNDS);
    EXPECT(tally.busiest_line.handovers, 2 * ROUNDS);
    EXPECT(tally.atomic_handovers, 0);

    EXPECT(at_most_doubles(3, 6), true);
    EXPECT(at_most_doubles(3, 6.1), false);
    EXPECT(at_most_doubles(0, 0.2), true);
    EXPECT(at_most_doubles(0, 0.3), false);
    return 0;
}
