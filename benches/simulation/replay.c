/* Prints the digest of a small cluster under faults, for each of many seeds.
 *
 * Each server writes the numbers that it receives over TCP to a file, and replies with their
 * squares, which a blocking job computes. It also echoes datagrams. Clients call both services
 * while the seed crashes, partitions and resets the servers. */
#include <weft/plain.h>

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    SERVERS = 2,
    PORT = 7000,
    CALLS = 8,
};

#define PATIENCE WEFT_MS(10)

/* What a run did, so that the harness can tell that the seeds reach each part. */
struct tally {
    uint64_t starts, writes, replies, echoes, failures;
    bool has_wrong_reply;
};

static const char *const server_names[SERVERS] = {"server0", "server1"};

WEFT_BLOCKING(uint64_t, square, ((uint64_t, number)))
{
    return number * number;
}

static async int serve_call(weft_socket peer, weft_file log, struct tally *tally)
{
    uint64_t number, reply;

    defer
        weft_close(peer);
    if (await(weft_recv(peer, &number, sizeof number)) != sizeof number)
        return -EPROTO;
    try(await(weft_file_write_durably(log, &number, sizeof number, number * sizeof number)));
    tally->writes++;
    try(await(weft_offload(square(number), &reply)));
    try(await(weft_send_all(peer, &reply, sizeof reply)));
    return 0;
}

static async int echo_datagrams(weft_address address)
{
    weft_socket socket;
    weft_address from;
    uint64_t number;

    try(weft_udp_open(&socket, &address));
    for (;;) {
        try(await(weft_recv_from(socket, &number, sizeof number, &from)));
        try(await(weft_send_to(socket, &number, sizeof number, &from)));
    }
}

static async int serve(struct tally *tally)
{
    weft_address address;
    weft_socket listener, peer;
    weft_file log;
    uint64_t survivors[CALLS];

    tally->starts++;
    try(weft_address_ip(&address, "0.0.0.0", PORT));
    try(weft_spawn(echo_datagrams(address), NULL));
    try(weft_listen(&listener, &address));
    try(await(weft_file_open(&log, "log", O_RDWR | O_CREAT)));
    /* The size of this read puts what a crash has left of the file into the digest. */
    try(await(weft_file_read(log, survivors, sizeof survivors, 0)));
    for (;;) {
        try(await(weft_accept(listener, &peer)));
        try(weft_spawn(serve_call(peer, log, tally), NULL));
    }
}

static async int call(weft_address server, uint64_t number, struct tally *tally)
{
    weft_socket socket;
    uint64_t reply;

    try(await(weft_connect(&socket, &server)));
    defer
        weft_close(socket);
    try(await(weft_send_all(socket, &number, sizeof number)));
    if (await(weft_recv(socket, &reply, sizeof reply)) != sizeof reply)
        return -EPROTO;
    tally->has_wrong_reply |= reply != number * number;
    tally->replies++;
    return 0;
}

static async int ping(weft_address server, uint64_t number, struct tally *tally)
{
    weft_socket socket;
    weft_address address;
    uint64_t reply;

    try(weft_address_ip(&address, "0.0.0.0", 0));
    try(weft_udp_open(&socket, &address));
    defer
        weft_close(socket);
    try(await(weft_send_to(socket, &number, sizeof number, &server)));
    try(await(weft_recv_from(socket, &reply, sizeof reply, NULL)));
    tally->has_wrong_reply |= reply != number;
    tally->echoes++;
    return 0;
}

static async int keep_calling(bool is_tcp, struct tally *tally)
{
    weft_address server;

    for (uint64_t number = 0; number < CALLS; number++) {
        int status;

        try(await(weft_lookup(server_names[weft_random_below(SERVERS)], PORT, &server, 1)));
        if (is_tcp)
            status = await(weft_timeout(PATIENCE, call(server, number, tally)));
        else
            status = await(weft_timeout(PATIENCE, ping(server, number, tally)));
        tally->failures += status < 0;
    }
    return 0;
}

static async int run_cluster(struct tally *tally)
{
    weft_host *caller, *pinger;

    try(weft_network_set(NULL, NULL, .loss = 0.01, .duplication = 0.05));
    for (int i = 0; i < SERVERS; i++)
        try(weft_host_create(NULL, server_names[i], serve(tally), .workers = 3));
    try(weft_host_create(&caller, "caller", keep_calling(true, tally), .is_reliable = true));
    try(weft_host_create(&pinger, "pinger", keep_calling(false, tally), .is_reliable = true));
    try(weft_spawn(weft_inject_faults(WEFT_FOREVER, .crash_interval = WEFT_MS(20),
                                      .partition_interval = WEFT_MS(20),
                                      .reset_interval = WEFT_MS(40), .longest_outage = WEFT_MS(5)),
                   NULL));
    try(await(weft_host_join(caller)));
    try(await(weft_host_join(pinger)));
    return tally->has_wrong_reply ? -EBADMSG : 0;
}

static void print_run(uint64_t seed)
{
    weft_runtime *runtime;
    struct tally tally = {0};
    int result;

    if (weft_simulation_create(&runtime, seed) < 0 ||
        weft_block_on(runtime, run_cluster(&tally), &result) < 0 || result < 0)
        errx(1, "seed %" PRIu64 " failed", seed);
    printf("seed=%" PRIu64 " digest=%" PRIu64 " restarts=%" PRIu64 " writes=%" PRIu64
           " replies=%" PRIu64 " echoes=%" PRIu64 " failures=%" PRIu64 "\n",
           seed, weft_simulation_digest(runtime), tally.starts - SERVERS, tally.writes,
           tally.replies, tally.echoes, tally.failures);
    weft_runtime_destroy(runtime);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: weft_replay FIRST_SEED LAST_SEED");

    uint64_t seed = strtoull(argv[1], NULL, 10), last = strtoull(argv[2], NULL, 10);

    for (; seed != last; seed = seed < last ? seed + 1 : seed - 1)
        print_run(seed);
    print_run(last);
    return 0;
}
