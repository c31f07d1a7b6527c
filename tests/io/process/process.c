/* Child processes. */
#include "io/stream/fixtures.h"

#include <sys/wait.h>

ASYNC_TEST(process, a_child_is_piped_both_ways, 2, (weft_process child; weft_stream to, from;))
{
    static const char *const command[] = {"sh", "-c", "cat; exit 3", NULL};

    WEFT_BEGIN;
    CHECK_AWAIT(weft_process_spawn(&self->child, command, .input = WEFT_REDIRECT_PIPE,
                                   .output = WEFT_REDIRECT_PIPE),
                0);
    weft_stream_init(&self->to, self->child.input);
    weft_stream_init(&self->from, self->child.output);
    WEFT_AWAIT(weft_join_all(WEFT_BRANCH(NULL, send_plenty(&self->to)),
                             WEFT_BRANCH(NULL, expect_plenty(&self->from))));
    CHECK_AWAIT(weft_process_join(&self->child), W_EXITCODE(3, 0));
    CHECK_EQ(weft_process_kill(&self->child, 0), -ESRCH);
    weft_stream_close(&self->to);
    weft_stream_close(&self->from);
    WEFT_AWAIT(weft_process_close(&self->child));
    WEFT_RETURN();
}

ASYNC_TEST(process, a_child_starts_clean_and_leaves_no_zombie, 2, (weft_process child; pid_t id;))
{
    static const char *const sleeper[] = {"sleep", "100", NULL}, *const missing[] = {"./none",
                                                                                     NULL};
    static const char *const probe[] = {"test", "-e", "/proc/self/fd/77", NULL};

    WEFT_BEGIN;
    CHECK_AWAIT(weft_process_spawn(&self->child, missing, .output = WEFT_REDIRECT_PIPE), -ENOENT);
    CHECK_AWAIT(weft_process_spawn(&self->child, sleeper, .reserved[7] = 1), -EINVAL);
    CHECK_AWAIT(weft_process_spawn(&self->child, sleeper, .input = WEFT_REDIRECT_TO(-1)), -EBADF);
    CHECK_EQ(dup2(STDERR_FILENO, 77), 77);
    CHECK_AWAIT(weft_process_spawn(&self->child, probe), 0);
    CHECK_AWAIT(weft_process_join(&self->child), W_EXITCODE(1, 0));
    WEFT_AWAIT(weft_process_close(&self->child));
    close(77);
    (void)signal(SIGTERM, SIG_IGN);
    CHECK_AWAIT(weft_process_spawn(&self->child, sleeper), 0);
    CHECK_AWAIT(weft_timeout(WEFT_MS(1), weft_process_join(&self->child)), -ETIMEDOUT);
    CHECK_EQ(weft_process_kill(&self->child, SIGTERM), 0);
    CHECK_AWAIT(weft_process_join(&self->child), SIGTERM);
    WEFT_AWAIT(weft_process_close(&self->child));
    CHECK_AWAIT(weft_process_spawn(&self->child, sleeper, .new_session = true), 0);
    self->id = self->child.id;
    CHECK_AWAIT(weft_timeout(0, weft_process_close(&self->child)), 0);
    CHECK(waitpid(self->id, NULL, WNOHANG) < 0 && errno == ECHILD);
    WEFT_RETURN();
}
