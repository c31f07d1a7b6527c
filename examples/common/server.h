/* What the example servers share: flags, the start line, accepting, restarting, and a clean end on
 * a signal. */
#pragma once

#include <weft/plain.h>

/* A flag of one server's own, which takes a value. */
struct server_flag {
    const char *name;     /* without its dashes */
    const char *argument; /* what --help calls the value */
    const char *help;
    bool (*take)(const char *value); /* false refuses it */
    bool is_required;
};

WEFT_ASYNC_POINTER(int, listener_service, ((weft_socket, listener)));

struct server {
    const char *name;
    const char *summary;
    unsigned default_port;
    const struct server_flag *flags; /* optional; ends with a zeroed one */

    bool may_add_worker; /* leave room for one more than --workers */

    /* Spawns a task that owns `peer`, and returns what the spawn did. */
    int (*spawn_connection)(weft_runtime *runtime, weft_socket peer);
    /* In place of that: accepts by itself, and drains its connections once the listener closes. */
    listener_service serve_listener;

    /* Optional. `start` runs before the first connection, and returns 0 or a negative errno. */
    int (*start)(weft_runtime *runtime);
    void (*report)(const weft_runtime *runtime); /* once the tasks have ended */
    void (*stop)(void);                          /* once the runtime has gone */

    /* How long connections may go on after a signal, before they are cancelled. Without it they get
     * five seconds if the listeners live on in another process, two with `serve_listener`, and
     * otherwise no time. */
    const weft_time *grace; /* optional, and read after the flags */
};

/* Serves until SIGINT or SIGTERM, or until SIGUSR2 has handed the listeners to a new run of the
 * program, and gives the process's exit status. Socket activation overrides --host and --port. */
int server_main(const struct server *server, int argc, char **argv);

/* Reads a whole decimal number, up to `most`. */
bool server_read_number(const char *text, unsigned long most, unsigned long *number);

/* Stands in for a computation: holds the worker until it has run for `duration`. */
void server_spin(weft_time duration);

/* Reports why a connection ended, unless it was an ordinary way: a close, a reset, a time-out or
 * the server's own shutdown. */
void server_log_end(ssize_t result);
