/* The environment variables of socket activation. io/restart/activation.c interprets them. */
#include "io/drivers/posix/activation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int weft__read_activation(struct weft__activation *activation)
{
    *activation = (struct weft__activation){.process = secure_getenv("LISTEN_PID"),
                                            .count = secure_getenv("LISTEN_FDS"),
                                            .names = secure_getenv("LISTEN_FDNAMES"),
                                            .predecessor = secure_getenv("WEFT_PREDECESSOR")};
    return getpid();
}

int weft__consume_activation(int descriptors)
{
    for (int i = 0; i < descriptors; i++) {
        if (fcntl(WEFT__FIRST_ACTIVATED + i, F_SETFD, FD_CLOEXEC) < 0)
            return -errno;
    }
    unsetenv("LISTEN_PID");
    unsetenv("LISTEN_PIDFDID");
    unsetenv("LISTEN_FDS");
    unsetenv("LISTEN_FDNAMES");
    unsetenv("WEFT_PREDECESSOR");
    return 0;
}
