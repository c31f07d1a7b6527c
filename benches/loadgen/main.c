/* The load generator: opens the connections, then runs once for each line of standard input.
 * It is quiet between runs, so the harness can read a server's counters at exact boundaries. */
#include "traffic.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    MAX_WORKERS = 1024,
    MAX_SECONDS = 600
};

static unsigned streams_on(unsigned index)
{
    if (plan.skew)
        return index ? 1 : plan.streams - plan.connections + 1;
    return plan.streams / plan.connections + (index < plan.streams % plan.connections);
}

/* One at a time, each proved by a request, so no listen queue can overflow. */
static struct connection *open_and_greet(unsigned streams)
{
    static const struct route root = {.path = "/"}, worker = {.path = "/worker"};
    struct connection *connection = connection_open(streams);
    traffic_greet(connection, plan.hot ? &worker : &root);
    return connection;
}

static unsigned worker_of(const struct connection *connection)
{
    unsigned worker;
    if (sscanf(connection->slots->body, "%u", &worker) != 1 || worker >= MAX_WORKERS)
        errx(1, "/worker did not give a worker's number");
    return worker;
}

static void enlist_hot(struct connection **connections)
{
    unsigned population[MAX_WORKERS] = {0}, fullest = 0;
    for (unsigned i = 0; i < plan.connections; i++) {
        unsigned worker = worker_of(connections[i]);
        if (++population[worker] > population[fullest])
            fullest = worker;
    }
    if (population[fullest] < plan.hot)
        errx(1, "no worker has %u connections", plan.hot);

    for (unsigned i = 0, enlisted = 0; enlisted < plan.hot; i++) {
        if (worker_of(connections[i]) == fullest) {
            traffic_enlist(connections[i]);
            enlisted++;
        }
    }
}

int main(int argc, char **argv)
{
    plan_parse(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    prctl(PR_SET_TIMERSLACK, 1); /* The default 50 µs would be counted as the server's latency. */

    struct connection **connections = calloc(plan.connections, sizeof *connections);
    if (!connections)
        err(1, "calloc");
    for (unsigned i = 0; i < plan.connections; i++)
        connections[i] = open_and_greet(streams_on(i));
    struct connection *aside = plan.aside.path ? open_and_greet(1) : NULL;

    if (plan.hot)
        enlist_hot(connections);
    else
        for (unsigned i = 0; i < plan.connections; i++)
            traffic_enlist(connections[i]);

    puts("ready");
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        double seconds = atof(line);
        if (!(seconds > 0 && seconds <= MAX_SECONDS))
            errx(2, "a run lasts more than 0 and at most %d seconds", MAX_SECONDS);
        traffic_run(seconds, aside);
    }
    return 0;
}
