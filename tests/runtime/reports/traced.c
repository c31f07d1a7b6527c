/* Plays the named scene and prints its trace, for trace_json.py to read. */
#include "support/tasks.h"

#include <stdio.h>
#include <string.h>

static atomic_int started, ran;

WEFT_ASYNC(void, parent, ((int, children), (const char *, name)), (WEFT_HANDLE(int) child;))
{
    WEFT_BEGIN;
    while (self->children-- > 0) {
        CHECK_EQ(weft_spawn_local(give(0), &self->child, .name = self->name), 0);
        CHECK_AWAIT(weft_join(&self->child, NULL), 0); /* the parent's await */
    }
    WEFT_RETURN();
}

WEFT_ASYNC(void, victim, (), ())
{
    WEFT_BEGIN;
    CHECK_EQ(weft_spawn(count_once(&ran), NULL, .name = "loot"), 0);
    SPIN_UNTIL(ran);
    WEFT_RETURN();
}

#define RUN_ON_FIRST(runtime, call)                          \
    do {                                                     \
        WEFT_HANDLE(void) root;                              \
        CHECK_EQ(weft_spawn_to(runtime, 0, call, &root), 0); \
        CHECK_EQ(weft_join_wait(&root, NULL, PATIENCE), 0);  \
    } while (0)

int main(int count, char **arguments)
{
    weft_runtime *runtime;
    weft_trace_options options = {0};

    CHECK_EQ(count, 3);
    CHECK_EQ(weft_runtime_create(&runtime, &(weft_runtime_options){.workers = 2,
                                                                   .max_workers = 2,
                                                                   .rescue = WEFT_SWITCH_ON,
                                                                   .spare_workers = -1}),
             0);
    if (strcmp(arguments[1], "overflow") == 0)
        options.memory = 30000;
    CHECK_EQ(weft_trace_start(runtime, &options), 0);
    if (strcmp(arguments[1], "steal") == 0)
        RUN_ON_FIRST(runtime, victim());
    else
        RUN_ON_FIRST(runtime, parent(options.memory ? 5000 : 3, arguments[2]));
    /* A poll is recorded after its result is out, and before its worker's next. */
    for (int worker = 0; worker < 2; worker++)
        CHECK_EQ(weft_spawn_to(runtime, worker, count_once(&started), NULL, .name = "last"), 0);
    SPIN_UNTIL(started == 2);
    CHECK_EQ(weft_trace_stop(runtime, stdout), 0);
    weft_runtime_destroy(runtime);
    return 0;
}
