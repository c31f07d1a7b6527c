/* What the tests of channels, locks and events share. */
#include "sync/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int joined;

struct pipe open_pipe(size_t capacity)
{
    struct pipe pipe;

    CHECK_EQ(weft_channel_create(&pipe.sender, &pipe.receiver, capacity, .drop = drop_int), 0);
    return pipe;
}

void close_pipe(struct pipe *pipe)
{
    weft_channel_release(&pipe->sender);
    weft_channel_release(&pipe->receiver);
}

int try_take(WEFT_RECEIVER(int) receiver)
{
    int value, status = weft_channel_try_recv(receiver, &value);

    return status < 0 ? status : value;
}

void check_misuse(void (*mistake)(void), const char *call)
{
    char message[256] = "";
    int output[2], status;

    cr_assert_eq(pipe(output), 0);

    pid_t child = fork();
    if (child == 0) {
        dup2(output[1], STDERR_FILENO);
        mistake();
        _Exit(0);
    }
    close(output[1]);
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    cr_assert_gt(read(output[0], message, sizeof message - 1), 0);
    cr_assert_str_eq(strsep(&(char *){message}, ":"), call);
    close(output[0]);
}
