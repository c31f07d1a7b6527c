/* Walks the tree of choices depth first. No state is saved: each execution starts afresh, replays
 * the previous one's choices up to the last that has another answer, and takes that answer. */
#include "execution.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define CHOICE_LIMIT (2 * STEP_LIMIT)

struct execution execution;

static struct choice {
    unsigned taken, count;
} choices[CHOICE_LIMIT];
static unsigned choices_known, choices_made;

static ucontext_t explorer;
static enum model_verdict verdict;
static char message[1024];

void execution_end(void)
{
    execution.active = false;
    setcontext(&explorer);
    abort();
}

void model_fail(enum model_verdict failure, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!execution.active) {
        fprintf(stderr, "outside a model: %s\n", message);
        abort();
    }
    verdict = failure;
    execution_end();
}

unsigned model_choose(unsigned count)
{
    if (count < 2 || !execution.is_exploring)
        return 0;
    if (choices_made == CHOICE_LIMIT)
        model_fail(MODEL_UNUSABLE, "too many choices in one execution");
    if (choices_made == choices_known)
        choices[choices_known++] = (struct choice){0, count};
    if (choices[choices_made].count != count)
        model_fail(MODEL_UNUSABLE, "a replay went differently; does the model reset its state?");
    return choices[choices_made++].taken;
}

void model_set_exploring(bool is_on)
{
    execution.is_exploring = is_on;
}

unsigned execution_deviate(unsigned count, int *budget)
{
    unsigned answer = *budget > 0 ? model_choose(count) : 0;

    *budget -= answer != 0;
    return answer;
}

static bool advance(void)
{
    while (choices_known && ++choices[choices_known - 1].taken == choices[choices_known - 1].count)
        choices_known--;
    return choices_known > 0;
}

static int bound(int given, int fallback)
{
    return given == MODEL_NONE ? 0 : given ? given : fallback;
}

__attribute__((noinline)) static void execute(const struct model *model)
{
    execution = (struct execution){
        .active = true,
        .is_exploring = true,
        .preemptions_left = bound(model->preemptions, DEFAULT_PREEMPTIONS),
        .weak_steps_left = bound(model->weak_steps, 2),
        .spin_turns = bound(model->spin_turns, 200),
    };
    choices_made = 0;
    locations_reset();
    memory_reset();
    heap_reset();
    trace_reset();
    /* Returns a second time when the execution ends. */
    getcontext(&explorer);
    if (execution.active)
        threads_start(model->run);
    if (verdict == MODEL_PASSED && choices_made < choices_known) {
        verdict = MODEL_UNUSABLE;
        strcpy(message, "a replay ended early; does the model reset its state?");
    }
}

/* A stale pointer or a failed assert() is a finding like any other, and deserves its trace. */
static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
#define CRASH_SIGNALS (sizeof crash_signals / sizeof *crash_signals)

struct handlers {
    struct sigaction actions[CRASH_SIGNALS];
    stack_t stack;
};

static void on_crash(int number)
{
    if (execution.active)
        model_fail(MODEL_CRASH, "%s", strsignal(number));
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_crashes(struct handlers *saved)
{
    static char stack[1 << 17];
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &saved->stack);
    for (size_t i = 0; i < CRASH_SIGNALS; i++)
        sigaction(crash_signals[i], &action, &saved->actions[i]);
}

static void restore_handlers(const struct handlers *saved)
{
    for (size_t i = 0; i < CRASH_SIGNALS; i++)
        sigaction(crash_signals[i], &saved->actions[i], NULL);
    sigaltstack(&saved->stack, NULL);
}

const char *verdict_name(enum model_verdict which)
{
    static const char *const names[] = {
        [MODEL_PASSED] = "passed",
        [MODEL_ASSERTION] = "failed assertion",
        [MODEL_RACE] = "data race",
        [MODEL_USE_AFTER_FREE] = "use after free",
        [MODEL_LEAK] = "leak",
        [MODEL_DEADLOCK] = "deadlock",
        [MODEL_LIVELOCK] = "livelock",
        [MODEL_CRASH] = "crash",
        [MODEL_UNUSABLE] = "unusable model",
    };

    return names[which];
}

struct model_result model_explore(const struct model *model, FILE *report)
{
    unsigned long executions = 0, limit = (unsigned long)bound(model->executions, 5000000);
    struct handlers saved;

    verdict = MODEL_PASSED;
    choices_known = 0;
    catch_crashes(&saved);
    do {
        if (executions == limit) {
            verdict = MODEL_UNUSABLE;
            strcpy(message, "too many executions; shrink the model or its bounds");
            break;
        }
        execute(model);
        executions++;
    } while (verdict == MODEL_PASSED && advance());
    restore_handlers(&saved);
    if (verdict != MODEL_PASSED && report) {
        trace_print(report);
        fprintf(report, "%s: %s in execution %lu: %s\n", model->name ? model->name : "model",
                verdict_name(verdict), executions, message);
    }
    return (struct model_result){verdict, executions};
}

bool model_check(const struct model *model)
{
    return model_explore(model, stderr).verdict == MODEL_PASSED;
}
