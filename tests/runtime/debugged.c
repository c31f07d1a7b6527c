/* Puts tasks in every state, prints their dump and stops in `look`, for gdb_command.py. With an
 * argument, it crashes in a task instead. */
#include "reports/reports.h"

#include <unistd.h>

weft_runtime *runtime, *test_runtime;
static atomic_int started, released;
static WEFT_HANDLE(int) joined;

WEFT_ASYNC(int, descend, ((int, depth)), ())
{
    WEFT_BEGIN;
    if (self->depth > 0)
        WEFT_TRY(descend(self->depth - 1));
    else
        WEFT_TRY(weft_sleep(WEFT_SECONDS(9000)));
    WEFT_RETURN(0);
}

WEFT_ASYNC(void, family, (), (WEFT_SCOPE(void) scope;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    CHECK_EQ(weft_scope_spawn(self->scope,
                              weft_select(WEFT_BRANCH(NULL, weft_join(&joined, NULL)),
                                          WEFT_BRANCH(NULL, descend(1))),
                              .name = "\"\n\x1b[2J\xff\xc3\xa9\\"),
             0);
    WEFT_RETURN();
}

WEFT_ASYNC(int, parse, (), ())
{
    WEFT_BEGIN;
    __builtin_trap();
    WEFT_RETURN(0);
}

/* The poll that crashes begins here, so the functions above this are not on the thread's stack. */
WEFT_ASYNC(int, handle, (), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_sleep(1));
    WEFT_TRY(weft_shield(parse()));
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, serve, (), ())
{
    WEFT_BEGIN;
    WEFT_TRY(weft_timeout(PATIENCE, weft_select(WEFT_BRANCH(NULL, handle()))));
    WEFT_RETURN(0);
}

__attribute__((noinline)) static void look(void)
{
    __asm__ volatile("");
}

int main(int argc, __attribute__((unused)) char **argv)
{
    WEFT_HANDLE(int) ended;
    char *text = NULL;

    if (argc > 1)
        return weft_block_on(NULL, serve(), NULL);
    CHECK_EQ(weft_test_runtime_create(&test_runtime, NULL), 0);
    CHECK_EQ(weft_runtime_spawn(test_runtime, descend(0), NULL, .name = "elder"), 0);
    CHECK_EQ(weft_block_on(test_runtime, weft_sleep(WEFT_SECONDS(3600)), NULL), 0);

    CHECK_EQ(weft_runtime_create(&runtime,
                                 &(weft_runtime_options){.workers = 2, .rescue = WEFT_SWITCH_OFF}),
             0);
    CHECK_EQ(weft_runtime_spawn(runtime, give(0), &ended), 0);
    CHECK_EQ(weft_runtime_spawn(runtime, descend(100), &joined), 0);
    CHECK_EQ(weft_runtime_spawn(runtime, family(), NULL), 0);
    SPIN_UNTIL((free(text), count_in(text = CAPTURE(weft_dump_tasks, runtime), "waiting") == 3));
    SPIN_UNTIL(weft_is_finished(ended));
    free(text);
    CHECK_EQ(weft_spawn_to(runtime, 1, spin_until(&started, &released, 1), NULL), 0);
    SPIN_UNTIL(started);
    CHECK_EQ(weft_spawn_to(runtime, 1, give(0), NULL), 0);
    CHECK_EQ(weft_spawn_blocking(runtime, held_job(&released), NULL), 0);
    CHECK_EQ(weft_dump_tasks(runtime, stdout), 0);
    look();
    _exit(0);
}
