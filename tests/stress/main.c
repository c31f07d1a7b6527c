/* stress DURATION [SEED]: plays rounds with consecutive seeds, and judges memory and descriptors.
 *
 * Each round has a runtime of its own. Two more, one for each back end, live through all rounds,
 * so that growth inside a runtime shows too. */
#include "faults/supervisor.h"
#include "stress/program.h"
#include "stress/round.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    PERIODS = 10,
    WARM_PERIODS = PERIODS / 2, /* pools reach their size in these */
    MEMORY_SLACK_KIB = 8 * 1024,
    DESCRIPTOR_SLACK = 8, /* the drivers of workers that come and go */
};

#define SHORTEST_JUDGED WEFT_SECONDS(60)

static weft_time duration;
static uint64_t seed;

/* The least of a period: a leak raises that, and a burst does not. */
struct usage {
    long memory_kib, descriptors;
};

static long resident_kib(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128], *resident;

    CHECK(file && fgets(line, sizeof line, file) && (resident = strchr(line, ' ')));
    CHECK_EQ(fclose(file), 0);
    return strtol(resident, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static long least(long a, long b)
{
    return a < b ? a : b;
}

static struct usage play_period(weft_runtime *const residents[2], weft_time until)
{
    struct usage usage = {LONG_MAX, LONG_MAX};

    do {
        announce("the round with seed %" PRIu64 "; try ./dev soak 10 %" PRIu64, seed, seed);
        play_round(seed);
        if (seed % 4 < 2)
            play_round_on(residents[seed % 2], seed);
        seed++;
        usage.memory_kib = least(usage.memory_kib, resident_kib());
        usage.descriptors = least(usage.descriptors, count_descriptors());
    } while (real_time() < until);
    return usage;
}

static void judge(struct usage warm, struct usage last)
{
    announce("memory or descriptors grew");
    CHECK(last.descriptors <= warm.descriptors + DESCRIPTOR_SLACK);
    /* A sanitizer's own records grow. */
    if (!UNDER_SANITIZER)
        CHECK(last.memory_kib <= warm.memory_kib + warm.memory_kib / 10 + MEMORY_SLACK_KIB);
    printf("%s stayed flat\n", UNDER_SANITIZER ? "descriptors" : "memory and descriptors");
}

static void soak(void)
{
    int descriptors = count_descriptors();
    weft_time start = real_time();
    uint64_t first_seed = seed;
    weft_runtime *residents[2];
    struct usage usages[PERIODS];

    for (unsigned i = 0; i < 2; i++) {
        weft_runtime_options options = {.workers = 3,
                                        .max_workers = 4,
                                        .backend = i ? WEFT_BACKEND_EPOLL : WEFT_BACKEND_AUTO,
                                        .blocking_threads = 4};

        CHECK_EQ(weft_runtime_create(&residents[i], &options), 0);
    }
    printf("from seed %" PRIu64 ", on %s and epoll\n", seed, weft_runtime_backend(residents[0]));
    printf("%8s %10s %12s %12s %11s %12s\n", "seconds", "rounds", "completed", "cancelled",
           "memory KiB", "descriptors");
    for (unsigned i = 0; i < PERIODS; i++) {
        usages[i] = play_period(residents, start + duration / PERIODS * (i + 1));
        printf("%8.1f %10" PRIu64 " %12llu %12llu %11ld %12ld\n",
               (double)(real_time() - start) / 1e9, seed - first_seed, scenarios_completed,
               scenarios_cancelled, usages[i].memory_kib, usages[i].descriptors);
    }
    weft_runtime_destroy(residents[0]);
    weft_runtime_destroy(residents[1]);
    CHECK_EQ(count_descriptors(), descriptors);
    if (duration >= SHORTEST_JUDGED)
        judge(usages[WARM_PERIODS - 1], usages[PERIODS - 1]);
    else
        printf("nothing leaked; judging growth takes a minute or more\n");
}

static bool parse_duration(const char *text)
{
    char *unit;
    double count = strtod(text, &unit);
    int seconds = !*unit || !strcmp(unit, "s") ? 1
                  : !strcmp(unit, "m")         ? 60
                  : !strcmp(unit, "h")         ? 3600
                                               : 0;

    if (unit == text || seconds == 0 || !(count >= 0 && count < 1e6))
        return false;
    duration = WEFT_SECONDS(count * seconds);
    return true;
}

static bool parse_seed(const char *text)
{
    char *end;

    errno = 0;
    seed = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0;
}

int main(int count, char **arguments)
{
    if (count < 2 || count > 3 || !parse_duration(arguments[1]) ||
        (count == 3 && !parse_seed(arguments[2]))) {
        (void)fputs(
            "give a duration, such as 90, 20m or 2h, and perhaps a whole number as a seed\n",
            stderr);
        return 2;
    }
    if (count == 2)
        CHECK_EQ(getrandom(&seed, sizeof(uint32_t), 0), sizeof(uint32_t));
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    return supervise(soak, 2 * PATIENCE) != PASSED;
}
