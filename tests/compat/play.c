/* Plays each of the release's scenarios with a few seeds and no faults. The release's own player
 * reaches into the library, so this one stands in for it. It is built with the snapshot's headers
 * or the current ones, and must suit both. */
#include "faults/scenarios/scenario.h"

#include <stdio.h>

enum {
    SEEDS = 3,
    STEPS = 16
};

int main(void)
{
    for (enum scenario scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        weft_runtime_options options = {.workers = scenario_facts[scenario].workers,
                                        .max_workers = 2};

        (void)fprintf(stderr, "%s\n", scenario_facts[scenario].name);
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            struct script script = {.random = {seed}, .steps = STEPS};
            weft_runtime *runtime;
            int result;

            CHECK_EQ(weft_runtime_create(&runtime, &options), 0);
            CHECK_EQ(weft_block_on(runtime, play(scenario, script), &result), 0);
            CHECK_EQ(result, 0);
            CHECK_EQ(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, PATIENCE), 0);
            weft_runtime_destroy(runtime);
            CHECK(is_ledger_balanced());
        }
    }
    printf("Played %d scenarios\n", SCENARIO_COUNT);
    return 0;
}
