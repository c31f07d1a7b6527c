/* What load to make, as given on the command line. Read-only once parsed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PLAN_MAX_ROUTES = 8,
    PLAN_MAX_ECHO = 65536
};

struct route {
    const char *path;
    unsigned weight;
    uint64_t least_ns; /* A reply that comes sooner cannot have done the work. */
};

struct plan {
    const struct protocol *protocol;
    unsigned port;
    unsigned connections;
    unsigned streams; /* Requests in flight, over all connections. */
    unsigned size;
    unsigned rate; /* Requests a second; zero means a closed loop. */
    unsigned hot;
    unsigned patience; /* Seconds that a reply may take after the end of a run. */
    unsigned seed;
    bool skew;
    bool churn;
    bool waves;
    bool demand_headers;
    const char *trust_file; /* NULL means no TLS. */
    struct route routes[PLAN_MAX_ROUTES];
    size_t route_count;
    struct route aside; /* Its weight is how many times to send it. */
};

extern struct plan plan;

/* Fills in `plan`, or exits with the usage text. */
void plan_parse(int argc, char **argv);
