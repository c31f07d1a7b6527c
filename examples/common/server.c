/* The life of an example server, from its flags to its exit status. */
#include "server.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    EXIT_USAGE = 2,
    MOST_FLAGS = 16,
    MOST_WORKERS = 1024,
};

#define LONGEST_STEP WEFT_US(1)
#define PAUSE_AFTER_REFUSAL WEFT_MS(50)

static struct {
    const char *host;
    unsigned long port, workers;
} settings = {.host = "127.0.0.1"};

bool server_read_number(const char *text, unsigned long most, unsigned long *number)
{
    char *end;

    errno = 0;
    *number = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0 && *number <= most;
}

void server_spin(weft_time duration)
{
    for (weft_time last = weft_now(), now; duration > 0; last = now) {
        now = weft_now();
        /* A longer step was another thread's turn on this processor. */
        duration -= now - last < LONGEST_STEP ? now - last : LONGEST_STEP;
    }
}

void server_log_end(ssize_t result)
{
    if (result < 0 && result != -ECONNRESET && result != -EPIPE && result != -ENOTCONN &&
        result != -ETIMEDOUT && result != -ECANCELED)
        warnx("a connection failed: %s", strerror((int)-result));
}

static bool take_host(const char *value)
{
    weft_address address;

    settings.host = value;
    return weft_address_ip(&address, value, 0) == 0;
}

static bool take_port(const char *value)
{
    return server_read_number(value, UINT16_MAX, &settings.port);
}

static bool take_workers(const char *value)
{
    return server_read_number(value, MOST_WORKERS, &settings.workers) && settings.workers > 0;
}

static void print_help(const struct server *server, const struct server_flag *flags, int count)
{
    printf("usage: %s [OPTION]...\n%s\nThe default port is %u.\n\n", server->name, server->summary,
           server->default_port);
    for (int i = 0; i < count; i++) {
        int width = printf("  --%s %s", flags[i].name, flags[i].argument);

        printf("%*s%s\n", width < 24 ? 24 - width : 1, "", flags[i].help);
    }
    printf("  %-22s%s\n", "--help", "show this text");
}

/* Exits after --help or a mistake. */
static void read_flags(const struct server *server, int argc, char **argv)
{
    struct server_flag flags[MOST_FLAGS] = {
        {"host", "ADDRESS", "a numeric IPv4 or IPv6 address (default: 127.0.0.1)", take_host,
         false},
        {"port", "N", "a port up to 65535; 0 picks a free one", take_port, false},
        {"workers", "N", "from 1 to 1024 threads (default: one for each CPU)", take_workers, false},
    };
    struct option options[MOST_FLAGS + 2] = {0};
    int count = 3, found;

    for (const struct server_flag *own = server->flags; own && own->name && count < MOST_FLAGS;)
        flags[count++] = *own++;
    for (int i = 0; i < count; i++)
        options[i] = (struct option){flags[i].name, required_argument, NULL, i};
    options[count] = (struct option){"help", no_argument, NULL, count};

    while ((found = getopt_long(argc, argv, "", options, NULL)) >= 0 && found < count) {
        if (!flags[found].take(optarg))
            errx(EXIT_USAGE, "--%s cannot be '%s': give %s", flags[found].name, optarg,
                 flags[found].help);
        flags[found].is_required = false;
    }
    if (found == count) {
        print_help(server, flags, count);
        exit(EXIT_SUCCESS);
    }
    if (found >= 0)
        errx(EXIT_USAGE, "try --help");
    if (optind < argc)
        errx(EXIT_USAGE, "unexpected argument '%s'; try --help", argv[optind]);
    for (int i = 0; i < count; i++) {
        if (flags[i].is_required)
            errx(EXIT_USAGE, "--%s is required; try --help", flags[i].name);
    }
}

/* The usual soft limit of 1,024 is only there for programs that call select(). */
static void allow_many_connections(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Running out of descriptors or memory passes as connections end, so it is waited out. */
WEFT_ASYNC(int, accept_connections, ((const struct server *, server), (weft_socket, listener)),
           (weft_socket peer; int status, last_error;))
{
    WEFT_BEGIN;
    for (self->last_error = 0;; self->last_error = self->status) {
        self->peer = (weft_socket){0}; /* an accept that cannot be entered leaves it alone */
        WEFT_AWAIT(self->status, weft_accept(self->listener, &self->peer));
        if (self->status == 0)
            self->status = self->server->spawn_connection(weft_runtime_current(), self->peer);
        if (self->status == 0)
            continue;
        weft_close(self->peer);
        if (self->status == -ECANCELED)
            WEFT_RETURN(self->status);
        if (self->status != self->last_error)
            warnx("cannot take a connection: %s", strerror(-self->status));
        WEFT_TRY(weft_sleep(PAUSE_AFTER_REFUSAL));
    }
}

WEFT_ASYNC(int, serve_until_signal,
           ((const struct server *, server), (weft_socket, listener), (weft_signals, signals)),
           (int received;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        weft_close(self->listener);
    }
    self->received = 0;
    WEFT_TRY(weft_select(WEFT_BRANCH(NULL, accept_connections(self->server, self->listener)),
                         WEFT_BRANCH(&self->received, weft_signals_next(self->signals))));
    WEFT_RETURN(self->received < 0 ? self->received : 0);
}

static weft_socket open_listener(char name[WEFT_ADDRESS_TEXT_SIZE])
{
    weft_address address;
    weft_socket listener;

    weft_address_ip(&address, settings.host, (unsigned)settings.port);

    int status = weft_listen(&listener, &address);
    if (status == 0)
        status = weft_socket_address(listener, &address);
    weft_address_format(&address, name, WEFT_ADDRESS_TEXT_SIZE);
    if (status < 0)
        errx(EXIT_FAILURE, "cannot listen on %s: %s", name, strerror(-status));
    return listener;
}

int server_main(const struct server *server, int argc, char **argv)
{
    char name[WEFT_ADDRESS_TEXT_SIZE];
    weft_signals signals;
    weft_runtime *runtime;
    int status, result = 0;

    settings.port = server->default_port;
    read_flags(server, argc, argv);
    allow_many_connections();
    if ((status = weft_signals_open(&signals, SIGINT, SIGTERM)) < 0)
        errx(EXIT_FAILURE, "cannot await signals: %s", strerror(-status));

    weft_socket listener = open_listener(name);
    unsigned workers = (unsigned)settings.workers;

    status = weft_runtime_create(
        &runtime, &(weft_runtime_options){.workers = workers,
                                          .max_workers =
                                              server->may_add_worker && workers ? workers + 1 : 0});
    if (status < 0)
        errx(EXIT_FAILURE, "cannot start: %s (%s)", weft_runtime_create_error(), strerror(-status));

    if (!server->start || (status = server->start(runtime)) == 0) {
        printf("listening on %s (%s, %u workers)\n", name, weft_runtime_backend(runtime),
               weft_worker_count(runtime));
        (void)fflush(stdout);
        status = weft_block_on(runtime, serve_until_signal(server, listener, signals), &result);
    }
    if (server->grace)
        weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_DRAIN, *server->grace);
    weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_CANCEL, WEFT_FOREVER);
    if (server->report)
        server->report(runtime);
    weft_runtime_destroy(runtime);
    if (server->stop)
        server->stop();
    if (status < 0 || result < 0)
        warnx("%s", strerror(status < 0 ? -status : -result));
    return status < 0 || result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
