/* Runs each registered test in a child process, one after another, and sums up as Criterion does.
 *
 * It knows Criterion's options --timeout=SECONDS and --filter=SUITE/NAME, and ignores --jobs. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child's exit statuses. None is 0, so a test that exits half way does not pass. */
enum verdict {
    PASSED = 70,
    SKIPPED,
    FAILED
};

static struct runner_entry *entries, **entries_end = &entries;

/* The child's. */
static void (*finishers[2])(void);
static atomic_bool has_failed;

void runner_register(struct runner_entry *entry)
{
    *entries_end = entry;
    entries_end = &entry->next;
}

static const struct runner_entry *suite_of(const struct runner_entry *test)
{
    static const struct runner_entry plain;

    for (const struct runner_entry *entry = entries; entry; entry = entry->next) {
        if (!entry->body && strcmp(entry->suite, test->suite) == 0)
            return entry;
    }
    return &plain;
}

/* A finisher's own failed assertion comes back here, so each is forgotten before it runs. */
__attribute__((noreturn)) static void finish(enum verdict verdict)
{
    for (size_t i = 0; i < sizeof finishers / sizeof *finishers; i++) {
        void (*finisher)(void) = finishers[i];

        finishers[i] = NULL;
        if (finisher)
            finisher();
    }
    (void)fflush(NULL);
    _exit(has_failed ? FAILED : (int)verdict);
}

void runner_report(const char *file, int line, const char *what, const char *format, ...)
{
    va_list arguments;

    has_failed = true;
    printf("%s:%d: this does not hold: %s;", file, line, what);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

void runner_end_test(void)
{
    finish(FAILED);
}

void runner_skip(const char *format, ...)
{
    va_list arguments;

    printf("skipping:");
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    finish(SKIPPED);
}

void cr_redirect_stderr(void)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

    cr_assert_eq(dup2(nowhere, STDERR_FILENO), STDERR_FILENO);
    close(nowhere);
}

__attribute__((noreturn)) static void run_in_child(const struct runner_entry *test)
{
    const struct runner_entry *suite = suite_of(test);

    (void)signal(SIGALRM, SIG_DFL);
    finishers[0] = test->fini;
    finishers[1] = suite->fini;
    if (suite->init)
        suite->init();
    if (test->init)
        test->init();
    test->body();
    finish(test->signal ? FAILED : PASSED);
}

static volatile sig_atomic_t running_child;

static void end_overdue_child(int number)
{
    (void)number;
    kill(running_child, SIGKILL);
}

static enum verdict run(const struct runner_entry *test, unsigned timeout)
{
    int status;

    if (test->disabled || suite_of(test)->disabled)
        return SKIPPED;

    pid_t child = fork();
    if (child == 0)
        run_in_child(test);
    if (child < 0)
        return FAILED;
    running_child = child;
    alarm(test->timeout > 0 ? (unsigned)test->timeout + 1 : timeout);
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            abort();
    }
    alarm(0);
    if (WIFEXITED(status)) {
        int code = WEXITSTATUS(status);

        return code == PASSED || code == SKIPPED ? (enum verdict)code : FAILED;
    }
    if (WTERMSIG(status) == test->signal)
        return PASSED;
    printf("%s\n", WTERMSIG(status) == SIGKILL ? "Timed out" : strsignal(WTERMSIG(status)));
    return FAILED;
}

/* A program may have its own, and use only the assertions. */
__attribute__((weak)) int main(int argc, char **argv)
{
    static const struct option options[] = {{"filter", required_argument, NULL, 'f'},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {0}};
    const char *filter = "*";
    unsigned timeout = 0, passed = 0, failed = 0;

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'f')
            filter = optarg;
        else if (option == 't')
            timeout = (unsigned)strtoul(optarg, NULL, 10);
        else if (option != 'j')
            return EXIT_FAILURE;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0); /* so that no child inherits unwritten output */
    (void)signal(SIGALRM, end_overdue_child);
    for (const struct runner_entry *test = entries; test; test = test->next) {
        char name[256];

        if (!test->body)
            continue;
        (void)snprintf(name, sizeof name, "%s/%s", test->suite, test->name);
        if (fnmatch(filter, name, 0) != 0)
            continue;

        enum verdict verdict = run(test, timeout);
        passed += verdict == PASSED;
        failed += verdict == FAILED;
        if (verdict != PASSED)
            printf("[%s] %s\n", verdict == FAILED ? "FAIL" : "SKIP", name);
    }
    printf("Synthesis: Tested: %u | Passing: %u | Failing: %u\n", passed + failed, passed, failed);
    return failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
