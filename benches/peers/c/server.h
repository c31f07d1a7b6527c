/* The server protocol for the C peers: flags, a listener and a thread per worker. */
#pragma once

#include <stdbool.h>

/* Larger than any message, because an epoll loop reads again whenever a read fills its buffer. */
enum {
    SERVER_BUFFER_SIZE = 32768
};

struct server_worker {
    unsigned index;
    int listener; /* Its sockets inherit TCP_NODELAY. */
    bool http;    /* Otherwise echo. */
};

/* Parses the command line, prints the start line, and runs `serve` on each worker's thread. */
_Noreturn void server_main(int argc, char **argv, const char *driver,
                           void (*serve)(const struct server_worker *));
