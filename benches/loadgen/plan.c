/* Parses the command line into the plan. */
#include "plan.h"

#include "connection.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct plan plan = {.protocol = &protocol_http1, .connections = 1, .size = 64, .patience = 10};

static const char usage[] =
    "usage: loadgen --port N [OPTION...]\n"
    "Loads 127.0.0.1. Connects, prints \"ready\", then for each line of standard input runs for\n"
    "that many seconds and prints one line of figures. Any wrong reply ends it with status 1.\n"
    "  --protocol echo|http|h2   the default is http\n"
    "  --tls FILE                use TLS 1.3 with AES-128-GCM, and trust only this certificate\n"
    "  --demand-headers          every reply must have a Date and a Content-Type\n"
    "  --connections N\n"
    "  --size BYTES              of an echo message\n"
    "  --route WEIGHT:US:PATH    a path, its share, and the least time it takes; repeatable.\n"
    "                            Latency is reported for the first route\n"
    "  --rate N                  open loop: Poisson arrivals, timed from their planned start\n"
    "  --seed N                  picks the timetables and routes, which differ from run to run\n"
    "  --streams N               h2 requests in flight, over all connections\n"
    "  --skew                    one stream a connection, and all the rest on the first\n"
    "  --churn                   a new connection for each request\n"
    "  --waves                   send on every connection, and again only when all have replied\n"
    "  --patience SECONDS        for the last replies of a run; the default is 10\n"
    "  --hot N                   load only N connections, which /worker says share a worker\n"
    "  --aside TIMES:US:PATH     sent TIMES times, in turn, on a connection of its own\n";

static unsigned number(const char *text, unsigned most)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (*end || value < 1 || value > most)
        errx(2, "'%s' is not a number from 1 to %u", text, most);
    return (unsigned)value;
}

static struct route route(const char *text)
{
    unsigned weight, least_us;
    int path = 0;
    if (sscanf(text, "%u:%u:%n", &weight, &least_us, &path) != 2 || !weight || text[path] != '/' ||
        strlen(text) > 128)
        errx(2, "'%s' is not COUNT:US:PATH", text);
    return (struct route){.path = text + path, .weight = weight, .least_ns = least_us * 1000ull};
}

static const struct protocol *protocol(const char *name)
{
    if (!strcmp(name, "echo"))
        return &protocol_echo;
    if (!strcmp(name, "http"))
        return &protocol_http1;
    if (!strcmp(name, "h2"))
        return &protocol_http2;
    errx(2, "'%s' is not echo, http or h2", name);
}

static void apply(int option)
{
    switch (option) {
    case 'p':
        plan.port = number(optarg, 65535);
        break;
    case 'P':
        plan.protocol = protocol(optarg);
        break;
    case 'T':
        plan.trust_file = optarg;
        break;
    case 'd':
        plan.demand_headers = true;
        break;
    case 'c':
        plan.connections = number(optarg, 25000);
        break;
    case 's':
        plan.size = number(optarg, PLAN_MAX_ECHO);
        break;
    case 'r':
        if (plan.route_count == PLAN_MAX_ROUTES)
            errx(2, "at most %d routes", PLAN_MAX_ROUTES);
        plan.routes[plan.route_count++] = route(optarg);
        break;
    case 'R':
        plan.rate = number(optarg, 1000000);
        break;
    case 'S':
        plan.seed = number(optarg, 1000000);
        break;
    case 'm':
        plan.streams = number(optarg, 25000);
        break;
    case 'k':
        plan.skew = true;
        break;
    case 'C':
        plan.churn = true;
        break;
    case 'w':
        plan.waves = true;
        break;
    case 't':
        plan.patience = number(optarg, 3600);
        break;
    case 'H':
        plan.hot = number(optarg, 25000);
        break;
    case 'a':
        plan.aside = route(optarg);
        break;
    default:
        fputs(usage, option == 'h' ? stdout : stderr);
        exit(option == 'h' ? 0 : 2);
    }
}

void plan_parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"port", required_argument, NULL, 'p'},
        {"protocol", required_argument, NULL, 'P'},
        {"tls", required_argument, NULL, 'T'},
        {"demand-headers", no_argument, NULL, 'd'},
        {"connections", required_argument, NULL, 'c'},
        {"size", required_argument, NULL, 's'},
        {"route", required_argument, NULL, 'r'},
        {"rate", required_argument, NULL, 'R'},
        {"seed", required_argument, NULL, 'S'},
        {"streams", required_argument, NULL, 'm'},
        {"skew", no_argument, NULL, 'k'},
        {"churn", no_argument, NULL, 'C'},
        {"waves", no_argument, NULL, 'w'},
        {"patience", required_argument, NULL, 't'},
        {"hot", required_argument, NULL, 'H'},
        {"aside", required_argument, NULL, 'a'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
        apply(option);
    if (!plan.port || optind != argc)
        apply('?');

    if (!plan.route_count)
        plan.routes[plan.route_count++] = route("1:0:/");
    if (!plan.streams)
        plan.streams = plan.connections;
    bool multiplexed = plan.protocol == &protocol_http2;
    if (plan.streams < plan.connections || (!multiplexed && plan.streams != plan.connections))
        errx(2, "--streams needs h2, and at least one stream a connection");
    if (multiplexed && plan.churn)
        errx(2, "--churn needs echo or http");
    if (plan.protocol == &protocol_echo && (plan.trust_file || plan.demand_headers))
        errx(2, "--tls and --demand-headers need http or h2");
    if (plan.trust_file && plan.churn)
        errx(2, "--tls needs connections that last, so not --churn");
    if (plan.waves && plan.rate)
        errx(2, "--waves needs a closed loop");
    if (plan.hot && plan.protocol != &protocol_http1)
        errx(2, "--hot needs http");
}
