/* weft's contestant in the simulated exchange that benches/README.md defines. */
#include <weft/plain.h>

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SERVERS = 4,
    CLIENTS = 4,
    MOST_CALLERS = 4096,
    PORT = 7000,
    MESSAGE_WORDS = 8,
};

struct plan {
    bool is_tcp;
    uint64_t callers, requests;
    weft_time most_delay;
    weft_address servers[SERVERS];
};

struct message {
    uint64_t words[MESSAGE_WORDS];
};

static struct message filled_with(uint64_t number)
{
    struct message message = {0};

    for (int i = 0; i < MESSAGE_WORDS; i++)
        message.words[i] = number;
    return message;
}

static uint64_t verified(const struct message *reply, uint64_t request)
{
    struct message right = filled_with(request + 1);

    if (memcmp(reply, &right, sizeof right) != 0)
        errx(1, "wrong reply");
    return reply->words[0];
}

static async int serve_connection(weft_socket peer)
{
    struct message message;

    defer
        weft_close(peer);
    for (;;) {
        for (size_t filled = 0; filled < sizeof message;) {
            ssize_t size =
                await(weft_recv(peer, (char *)&message + filled, sizeof message - filled));

            if (size <= 0)
                return (int)size;
            filled += (size_t)size;
        }
        message = filled_with(message.words[0] + 1);
        try(await(weft_send_all(peer, &message, sizeof message)));
    }
}

static async int serve_tcp(weft_address address)
{
    weft_socket listener, peer;

    try(weft_listen(&listener, &address));
    for (;;) {
        try(await(weft_accept(listener, &peer)));
        try(weft_spawn(serve_connection(peer), NULL));
    }
}

static async int serve_udp(weft_address address)
{
    weft_socket socket;
    weft_address from;
    struct message message;

    try(weft_udp_open(&socket, &address));
    for (;;) {
        if (await(weft_recv_from(socket, &message, sizeof message, &from)) != sizeof message)
            return -EPROTO;
        message = filled_with(message.words[0] + 1);
        try(await(weft_send_to(socket, &message, sizeof message, &from)));
    }
}

static async int call_tcp(const struct plan *plan, uint64_t caller, weft_address server,
                          uint64_t *answer)
{
    weft_socket socket;
    struct message message;

    try(await(weft_connect(&socket, &server)));
    defer
        weft_close(socket);
    for (uint64_t request = caller; request < plan->requests; request += plan->callers) {
        message = filled_with(request);
        try(await(weft_send_all(socket, &message, sizeof message)));
        for (size_t filled = 0; filled < sizeof message;) {
            ssize_t size =
                await(weft_recv(socket, (char *)&message + filled, sizeof message - filled));

            if (size <= 0)
                return -EPROTO;
            filled += (size_t)size;
        }
        *answer += verified(&message, request);
    }
    return 0;
}

static async int call_udp(const struct plan *plan, uint64_t caller, weft_address server,
                          uint64_t *answer)
{
    weft_socket socket;
    weft_address address;
    struct message message;

    try(weft_address_ip(&address, "0.0.0.0", 0));
    try(weft_udp_open(&socket, &address));
    defer
        weft_close(socket);
    for (uint64_t request = caller; request < plan->requests; request += plan->callers) {
        message = filled_with(request);
        try(await(weft_send_to(socket, &message, sizeof message, &server)));
        if (await(weft_recv_from(socket, &message, sizeof message, &address)) != sizeof message)
            return -EPROTO;
        *answer += verified(&message, request);
    }
    return 0;
}

static const char *const server_names[SERVERS] = {"server0", "server1", "server2", "server3"};
static const char *const client_names[CLIENTS] = {"client0", "client1", "client2", "client3"};

static async int run_client(const struct plan *plan, uint64_t client, uint64_t *answer)
{
    WEFT_HANDLE(int) tasks[MOST_CALLERS / CLIENTS];
    size_t count = 0;
    int result;

    for (uint64_t caller = client; caller < plan->callers; caller += CLIENTS) {
        weft_address server = plan->servers[caller / CLIENTS % SERVERS];

        if (plan->is_tcp)
            try(weft_spawn(call_tcp(plan, caller, server, answer), &tasks[count]));
        else
            try(weft_spawn(call_udp(plan, caller, server, answer), &tasks[count]));
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        try(await(weft_join(&tasks[i], &result)));
        try(result);
    }
    return 0;
}

static async int run_cluster(struct plan *plan, uint64_t *answer)
{
    weft_host *clients[CLIENTS];
    weft_address address;

    try(weft_network_set(NULL, NULL, .min_delay = WEFT_MS(1), .max_delay = plan->most_delay));
    try(weft_address_ip(&address, "0.0.0.0", PORT));
    for (int i = 0; i < SERVERS; i++) {
        if (plan->is_tcp)
            try(weft_host_create(NULL, server_names[i], serve_tcp(address)));
        else
            try(weft_host_create(NULL, server_names[i], serve_udp(address)));
        /* A look-up takes virtual time, unlike turmoil's, so all come before the first request. */
        try(await(weft_lookup(server_names[i], PORT, &plan->servers[i], 1)));
    }
    for (int i = 0; i < CLIENTS; i++)
        try(weft_host_create(&clients[i], client_names[i], run_client(plan, i, answer)));
    for (int i = 0; i < CLIENTS; i++)
        try(await(weft_host_join(clients[i])));
    return 0;
}

static weft_time read_clock(clockid_t clock)
{
    struct timespec time;

    if (clock_gettime(clock, &time) < 0)
        err(1, "clock_gettime");
    return WEFT_SECONDS(time.tv_sec) + time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 5 || (strcmp(argv[1], "tcp") != 0 && strcmp(argv[1], "udp") != 0))
        errx(2, "usage: weft_exchange tcp|udp CALLERS MOST_DELAY_MS REQUESTS");

    struct plan plan = {.is_tcp = strcmp(argv[1], "tcp") == 0,
                        .callers = strtoull(argv[2], NULL, 10),
                        .most_delay = WEFT_MS(strtoll(argv[3], NULL, 10)),
                        .requests = strtoull(argv[4], NULL, 10)};
    if (plan.callers > MOST_CALLERS)
        errx(2, "at most %d callers", MOST_CALLERS);

    uint64_t answer = 0;
    weft_time cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID), began = read_clock(CLOCK_MONOTONIC);

    if (weft_simulation_sweep(run_cluster(&plan, &answer), .seeds = 1,
                              .time_limit = WEFT_SECONDS(24 * 3600)) != 0)
        return 1;
    printf("answer=%" PRIu64 " ns=%" PRId64 " cpu_ns=%" PRId64 "\n", answer,
           read_clock(CLOCK_MONOTONIC) - began, read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    return 0;
}
