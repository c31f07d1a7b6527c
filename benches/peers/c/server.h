/* The server protocol for the C peers: flags, a listener and a pinned thread per worker. */
#pragma once

#include <stdbool.h>

enum {
    SERVER_BUFFER_SIZE = 16384
};

struct server_worker {
    unsigned index;
    int listener; /* Its sockets inherit TCP_NODELAY. */
    bool http;    /* Otherwise echo. */
};

/* Parses the command line, prints the start line, and runs `serve` on each worker's thread. */
_Noreturn void server_main(int argc, char **argv, const char *driver,
                           void (*serve)(const struct server_worker *));
