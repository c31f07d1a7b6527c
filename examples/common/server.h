/* What the example servers share: flags, the start line, accepting, and a clean end on a signal. */
#pragma once

#include <weft/weft.h>

/* A flag of one server's own, which takes a value. */
struct server_flag {
    const char *name;     /* without its dashes */
    const char *argument; /* what --help calls the value */
    const char *help;
    bool (*take)(const char *value); /* false refuses it */
    bool is_required;
};

struct server {
    const char *name;
    const char *summary;
    unsigned default_port;
    const struct server_flag *flags; /* optional; ends with a zeroed one */

    bool may_add_worker; /* leave room for one more than --workers */

    /* Spawns a task that owns `peer`, and returns what the spawn did. */
    int (*spawn_connection)(weft_runtime *runtime, weft_socket peer);

    /* Optional. `start` runs before the first connection, and returns 0 or a negative errno. */
    int (*start)(weft_runtime *runtime);
    void (*report)(const weft_runtime *runtime); /* once the tasks have ended */
    void (*stop)(void);                          /* once the runtime has gone */

    /* How long connections may go on after a signal, before they are cancelled. */
    const weft_time *grace; /* optional, and read after the flags */
};

/* Serves until SIGINT or SIGTERM, and gives the process's exit status. */
int server_main(const struct server *server, int argc, char **argv);

/* Reads a whole decimal number, up to `most`. */
bool server_read_number(const char *text, unsigned long most, unsigned long *number);

/* Stands in for a computation: holds the worker until it has run for `duration`. */
void server_spin(weft_time duration);

/* Reports why a connection ended, unless it was an ordinary way: a close, a reset, a time-out or
 * the server's own shutdown. */
void server_log_end(ssize_t result);
