/* The network between hosts. The conformance suite covers what sockets do within one. */
#include "simulation/scenario.h"

#include <netinet/tcp.h>

#define SIZE ((size_t)1024 * 1024)

static async int echo(weft_socket socket)
{
    char data[4096];
    ssize_t size;

    defer
        weft_close(socket);
    while ((size = try(await(weft_recv(socket, data, sizeof data)))) > 0)
        try(await(weft_send_all(socket, data, (size_t)size)));
    return 0;
}

static async int serve_echo(void)
{
    weft_socket listener = listen_on("[::]:7"), peer;

    for (;;) {
        try(await(weft_accept(listener, &peer)));
        try(weft_spawn(echo(peer), NULL));
    }
}

static async weft_host *connect_to_echo(weft_socket *socket)
{
    weft_host *server;

    CHECK_EQ(weft_host_create(&server, "server", serve_echo()), 0);
    CHECK_EQ(await(weft_connect_host(socket, "server", 7)), 0);
    return server;
}

static async ssize_t ping(weft_socket socket)
{
    char byte;

    try(await(weft_send(socket, "x", 1)));
    return await(weft_recv(socket, &byte, 1));
}

SCENARIO(tcp, a_round_trip_takes_two_delays, 5)
{
    weft_socket socket;

    CHECK_EQ(weft_network_set(NULL, NULL, .min_delay = WEFT_MS(10), .max_delay = WEFT_MS(30)), 0);

    weft_host *server = await(connect_to_echo(&socket));
    weft_time least = WEFT_FOREVER, most = 0;

    for (int i = 0; i < 200; i++) {
        weft_time began = weft_now();

        CHECK_EQ(await(ping(socket)), 1);
        least = weft_now() - began < least ? weft_now() - began : least;
        most = weft_now() - began > most ? weft_now() - began : most;
    }
    CHECK_BETWEEN(least, WEFT_MS(20), WEFT_MS(30));
    CHECK_BETWEEN(most, WEFT_MS(50), WEFT_MS(60));
    CHECK_EQ(weft_network_set(server, NULL, .min_delay = 777), 0);
    least = weft_now();
    CHECK_EQ(await(ping(socket)), 1);
    CHECK_EQ(weft_now() - least, 2 * 777);
}

static char byte_at(size_t position)
{
    return (char)(position * 31 + position / 251);
}

static async int send_pattern(weft_socket socket, int *short_sends)
{
    char data[5000];

    for (size_t sent = 0; sent < SIZE;) {
        size_t size = SIZE - sent < sizeof data ? SIZE - sent : sizeof data;

        for (size_t i = 0; i < size; i++)
            data[i] = byte_at(sent + i);

        size_t moved = (size_t)try(await(weft_send(socket, data, size)));
        *short_sends += moved < size;
        sent += moved;
    }
    return weft_socket_shutdown(socket, SHUT_WR);
}

/* Gives how many sends were short. */
static async int echo_pattern(weft_socket socket)
{
    WEFT_HANDLE(int) sender;
    int short_sends = 0, status;
    size_t received = 0;
    char data[3000];
    ssize_t size;

    CHECK_EQ(weft_spawn(send_pattern(socket, &short_sends), &sender), 0);
    while ((size = await(weft_recv(socket, data, sizeof data))) > 0) {
        for (ssize_t i = 0; i < size; i++)
            CHECK(data[i] == byte_at(received++));
    }
    CHECK_EQ(size, 0);
    CHECK_EQ(received, SIZE);
    CHECK_EQ(await(weft_join(&sender, &status)), 0);
    CHECK_EQ(status, 0);
    return short_sends;
}

SCENARIO(tcp, bandwidth_sets_the_time_of_a_transfer, 2)
{
    weft_socket socket;

    CHECK_EQ(weft_network_set(NULL, NULL, .bandwidth = SIZE / 4), 0);
    await(connect_to_echo(&socket));

    weft_time began = weft_now();
    await(echo_pattern(socket));
    CHECK_BETWEEN(weft_now() - began, WEFT_SECONDS(4), WEFT_MS(4200));
}

SCENARIO(tcp, keeps_every_byte_through_loss_partitions_and_short_transfers, 8)
{
    weft_socket socket;

    CHECK_EQ(
        weft_network_set(NULL, NULL, .max_delay = WEFT_MS(50), .loss = 0.1, .short_transfers = 0.5),
        0);
    await(connect_to_echo(&socket));
    CHECK_EQ(
        weft_spawn(weft_inject_faults(WEFT_SECONDS(3), .partition_interval = WEFT_MS(200)), NULL),
        0);
    CHECK_BETWEEN(await(echo_pattern(socket)), 100, 1000);
}

SCENARIO(tcp, a_sender_waits_once_the_buffers_are_full, 2)
{
    static char data[SIZE];
    weft_socket socket;
    size_t sent = 0;

    await(connect_to_echo(&socket));
    CHECK_EQ(await(weft_timeout(HOUR, weft_send_all(socket, data, SIZE, &sent))), -ETIMEDOUT);
    CHECK_BETWEEN(sent, 800 * 1024, 840 * 1024);
}

SCENARIO(tcp, a_partition_delays_bytes_until_it_heals_or_the_sender_gives_up, 3)
{
    weft_socket socket, second;
    weft_host *server = await(connect_to_echo(&socket));
    char byte;

    CHECK_EQ(weft_network_partition(server, NULL), 0);
    CHECK_EQ(await(weft_timeout(WEFT_SECONDS(10), ping(socket))), -ETIMEDOUT);
    CHECK_EQ(weft_network_heal(NULL, NULL), 0);
    CHECK_EQ(await(weft_timeout(WEFT_SECONDS(10), weft_recv(socket, &byte, 1))), 1);

    weft_time began = weft_now();
    CHECK_EQ(weft_network_partition(weft_host_current(), server), 0);
    CHECK_EQ(await(ping(socket)), -ETIMEDOUT);
    CHECK_BETWEEN(weft_now() - began, WEFT_SECONDS(920), WEFT_SECONDS(930));
    began = weft_now();
    CHECK_EQ(await(weft_connect(&second, (weft_address[]){address_of("10.0.0.2:7")})), -ETIMEDOUT);
    CHECK_BETWEEN(weft_now() - began, WEFT_SECONDS(127), WEFT_SECONDS(128));
}

static async int greet(weft_socket *socket)
{
    return await(weft_connect_host(socket, "test", 7));
}

static async int transfer(weft_socket socket, bool sends)
{
    char byte = 'x';

    return (int)(sends ? await(weft_send(socket, &byte, 1))
                       : await(weft_timeout(WEFT_SECONDS(5), weft_recv(socket, &byte, 1))));
}

SCENARIO(tcp, a_blocked_direction_leaves_the_other_open, 3)
{
    weft_socket listener = listen_on("0.0.0.0:7"), ours, theirs;
    weft_host *peer = idle_host("peer");

    CHECK_EQ(ON(peer, greet(&theirs)), 0);
    CHECK_EQ(await(weft_accept(listener, &ours)), 0);
    CHECK_EQ(weft_network_block(weft_host_current(), peer), 0);
    CHECK_EQ(await(transfer(ours, true)), 1);
    CHECK_EQ(ON(peer, transfer(theirs, false)), -ETIMEDOUT);
    CHECK_EQ(ON(peer, transfer(theirs, true)), 1);
    CHECK_EQ(await(transfer(ours, false)), 1);
    CHECK_EQ(await(transfer(theirs, true)), -EXDEV);
    CHECK_EQ(weft_network_reset(peer, NULL), 0);
    CHECK_EQ(await(transfer(ours, false)), -ECONNRESET);
    CHECK_EQ(ON(peer, transfer(theirs, true)), -ECONNRESET);
}

SCENARIO(tcp, a_crashed_peer_is_silent_until_it_starts_again, 3)
{
    weft_socket socket, idle;
    weft_host *server = await(connect_to_echo(&socket));
    char byte;

    CHECK_EQ(await(weft_connect_host(&idle, "server", 7)), 0);
    CHECK_EQ(weft_host_crash(server), 0);
    CHECK_EQ(await(weft_timeout(WEFT_SECONDS(5), ping(socket))), -ETIMEDOUT);
    CHECK_EQ(weft_host_start(server), 0);
    CHECK_EQ(await(weft_recv(socket, &byte, 1)), -ECONNRESET);
    CHECK_EQ(await(weft_timeout(HOUR, weft_recv(idle, &byte, 1))), -ETIMEDOUT);
    CHECK_EQ(await(weft_connect_host(&socket, "server", 7, .keep_alive = WEFT_SECONDS(10))), 0);
    CHECK_EQ(await(weft_timeout(HOUR, weft_recv(socket, &byte, 1))), -ETIMEDOUT);
    CHECK_EQ(weft_host_crash(server), 0);
    CHECK_EQ(weft_host_start(server), 0);
    CHECK_EQ(await(weft_timeout(WEFT_SECONDS(11), weft_recv(socket, &byte, 1))), -ECONNRESET);
}

SCENARIO(tcp, a_sender_that_waits_for_room_learns_of_a_restart, 3)
{
    static char data[SIZE];
    weft_socket socket;
    weft_host *server = await(connect_to_echo(&socket));

    CHECK_EQ(await(weft_timeout(HOUR, weft_send_all(socket, data, SIZE))), -ETIMEDOUT);
    CHECK_EQ(weft_host_crash(server), 0);
    CHECK_EQ(weft_host_start(server), 0);
    CHECK_EQ(await(weft_send_all(socket, data, SIZE)), -ECONNRESET);
}

#define WINDOW 4096

static async weft_host *fill_window(weft_socket *ours, weft_socket *theirs)
{
    static const char data[WINDOW];
    weft_address address = address_of("10.0.0.1:7");
    weft_socket listener = listen_on("0.0.0.0:7");
    weft_host *peer = idle_host("peer");

    CHECK_EQ(ON(peer, weft_connect(theirs, &address, .receive_buffer = WINDOW)), 0);
    CHECK_EQ(await(weft_accept(listener, ours)), 0);
    CHECK_EQ(await(weft_send_all(*ours, data, WINDOW)), WINDOW);
    await(weft_sleep(WEFT_SECONDS(1)));
    return peer;
}

SCENARIO(tcp, a_send_into_a_shut_window_learns_of_an_earlier_restart, 3)
{
    weft_socket ours, theirs;
    weft_host *peer = await(fill_window(&ours, &theirs));

    CHECK_EQ(weft_host_crash(peer) ?: weft_host_start(peer), 0);
    CHECK_EQ(await(ping(ours)), -ECONNRESET);
}

SCENARIO(tcp, a_sender_that_waits_for_room_learns_that_its_peer_gave_up, 3)
{
    weft_socket ours, theirs;
    weft_host *peer = await(fill_window(&ours, &theirs));

    CHECK_EQ(weft_network_partition(peer, NULL), 0);
    CHECK_EQ(ON(peer, transfer(theirs, true)), 1);
    CHECK_EQ(await(ping(ours)), -ETIMEDOUT);
}

static async int shrink_window(weft_socket socket)
{
    return weft_socket_set_option(socket, SOL_SOCKET, SO_RCVBUF, (int[]){WINDOW / 2}, sizeof(int));
}

static async int read_to_end(weft_socket socket)
{
    char data[WINDOW];

    while (try(await(weft_recv(socket, data, sizeof data))) > 0) {
    }
    return 0;
}

SCENARIO(tcp, the_end_of_the_output_passes_a_window_that_has_shrunk, 1)
{
    weft_socket ours, theirs;
    weft_host *peer = await(fill_window(&ours, &theirs));

    CHECK_EQ(ON(peer, shrink_window(theirs)), 0);
    CHECK_EQ(weft_socket_shutdown(ours, SHUT_WR), 0);
    CHECK_EQ(ON(peer, read_to_end(theirs)), 0);
}

SCENARIO(tcp, a_connect_whose_answer_is_lost_gives_up_in_time, 1)
{
    weft_address address = address_of("10.0.0.2:7");
    WEFT_HANDLE(int) connector;
    weft_time began = weft_now();
    weft_socket socket;
    int status;

    CHECK_EQ(weft_network_set(NULL, NULL, .min_delay = WEFT_MS(10)), 0);
    CHECK_EQ(weft_host_create(NULL, "server", serve_echo()), 0);
    CHECK_EQ(weft_spawn(weft_connect(&socket, &address), &connector), 0);
    await(weft_sleep(WEFT_MS(15)));
    CHECK_EQ(weft_network_partition(NULL, NULL), 0);
    CHECK_EQ(await(weft_join(&connector, &status)), 0);
    CHECK_EQ(status, -ETIMEDOUT);
    CHECK_BETWEEN(weft_now() - began, WEFT_SECONDS(127), WEFT_SECONDS(128));
}

SCENARIO(tcp, keep_alive_gives_up_after_its_probes, 1)
{
    weft_socket socket;
    weft_host *server = await(connect_to_echo(&socket));
    weft_time began = weft_now();
    char byte;

    CHECK_EQ(await(weft_connect_host(&socket, "server", 7, .keep_alive = WEFT_SECONDS(10))), 0);
    CHECK_EQ(weft_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, (int[]){2}, sizeof(int)),
             0);
    CHECK_EQ(weft_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, (int[]){3}, sizeof(int)), 0);
    CHECK_EQ(weft_host_crash(server), 0);
    CHECK_EQ(await(weft_recv(socket, &byte, 1)), -ETIMEDOUT);
    CHECK_BETWEEN(weft_now() - began, WEFT_SECONDS(16), WEFT_SECONDS(17));
}

SCENARIO(tcp, a_killed_program_s_host_closes_its_sockets, 3)
{
    weft_socket socket;
    weft_host *server = await(connect_to_echo(&socket));
    char byte;

    CHECK_EQ(await(ping(socket)), 1);
    CHECK_EQ(weft_host_signal(server, SIGKILL), 0);
    CHECK_EQ(await(weft_recv(socket, &byte, 1)), 0);
    CHECK_EQ(await(weft_connect_host(&socket, "server", 7)), -ECONNREFUSED);
}

SCENARIO(names, lead_to_both_addresses_and_back, 1)
{
    weft_address found[4], seen, expected;
    weft_socket socket;
    char name[WEFT_HOST_NAME_SIZE];

    CHECK_EQ(weft_host_create(NULL, "db.example", serve_echo(), .address = "192.0.2.7"), 0);
    CHECK_EQ(await(weft_lookup("DB.example", 7, found, 4)), 2);
    CHECK(weft_address_equal(&found[0], (weft_address[]){address_of("192.0.2.7:7")}));
    CHECK(weft_address_equal(&found[1], (weft_address[]){address_of("[fd00::c000:207]:7")}));
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(await(weft_connect(&socket, &found[i])), 0);
        CHECK_EQ(await(ping(socket)), 1);
        CHECK_EQ(weft_socket_address(socket, &seen), 0);
        CHECK_EQ(weft_address_ip(&expected, i ? "fd00::a00:1" : "10.0.0.1",
                                 (unsigned)weft_address_port(&seen)),
                 0);
        CHECK(weft_address_equal(&seen, &expected));
        CHECK_EQ(await(weft_reverse_lookup(&found[i], name, sizeof name)), 10);
        CHECK_EQ(weft_listen(&socket, &found[i]), -EADDRNOTAVAIL);
    }
    CHECK_EQ(await(weft_lookup("example.com", 80, found, 4)), -ENOENT);
    CHECK_EQ(await(weft_connect_host(&socket, "192.0.2.8", 7)), -EHOSTUNREACH);
    CHECK_EQ(await(weft_connect_host(&socket, "localhost", 7)), -ECONNREFUSED);
}

static async int connect_by_name(const char *text)
{
    weft_address address = address_of(text);
    weft_socket socket;

    return await(weft_connect(&socket, &address));
}

SCENARIO(unix_sockets, belong_to_one_host_and_leave_their_path_behind, 1)
{
    weft_socket listener = listen_on("unix:/tmp/socket"), peer;

    listen_on("unix:@name");
    CHECK_EQ(await(connect_by_name("unix:../tmp/socket")), 0);
    CHECK_EQ(await(weft_accept(listener, &peer)), 0);
    CHECK_EQ(await(connect_by_name("unix:@name")), 0);
    CHECK_EQ(ON(idle_host("a"), connect_by_name("unix:/tmp/socket")), -ENOENT);
    CHECK_EQ(ON(idle_host("b"), connect_by_name("unix:@name")), -ECONNREFUSED);
    CHECK_EQ(weft_listen(&peer, (weft_address[]){address_of("unix:@name")}), -EADDRINUSE);
    CHECK_EQ(weft_close(listener), 0);
    CHECK_EQ(await(connect_by_name("unix:/tmp/socket")), -ECONNREFUSED);
    CHECK_EQ(weft_listen(&peer, (weft_address[]){address_of("unix:/tmp/socket")}), -EADDRINUSE);
    CHECK_EQ(await(weft_path_unlink("/tmp/socket")), 0);
    listen_on("unix:/tmp/socket");
}

enum {
    DATAGRAMS = 1000
};

struct arrivals {
    int counts[DATAGRAMS];
    int total, overtaken;
};

static async int count_arrivals(struct arrivals *arrivals, const char *group)
{
    weft_address address = address_of("0.0.0.0:9");
    weft_socket socket;

    try(weft_udp_open(&socket, &address));
    if (group)
        try(weft_multicast_join(socket, (weft_address[]){address_of(group)}, 0));
    for (int number, highest = 0;; highest = number > highest ? number : highest) {
        CHECK_EQ(try(await(weft_recv_from(socket, &number, sizeof number, NULL))), sizeof number);
        arrivals->counts[number]++;
        arrivals->total++;
        arrivals->overtaken += number < highest;
    }
}

static async void send_numbers(const char *destination, int count)
{
    weft_address own = address_of("0.0.0.0:0"), to = address_of(destination);
    weft_socket socket;

    CHECK_EQ(weft_udp_open(&socket, &own, .broadcast = true), 0);
    for (int number = 0; number < count; number++) {
        await(weft_sleep(WEFT_US(100)));
        CHECK_EQ(await(weft_send_to(socket, &number, sizeof number, &to)), sizeof number);
    }
    await(weft_sleep(WEFT_SECONDS(1)));
}

SCENARIO(udp, datagrams_are_lost_repeated_and_reordered_as_asked, 3)
{
    struct arrivals plain = {0}, troubled = {0};
    weft_host *first, *second;
    int lost = 0, repeated = 0;

    CHECK_EQ(weft_host_create(&first, "a", count_arrivals(&plain, NULL)), 0);
    CHECK_EQ(weft_host_create(&second, "b", count_arrivals(&troubled, NULL)), 0);
    CHECK_EQ(weft_network_set(first, NULL, .min_delay = WEFT_MS(1)), 0);
    CHECK_EQ(weft_network_set(second, weft_host_current(), .loss = 0.2, .duplication = 0.2), 0);
    await(send_numbers("10.0.0.2:9", DATAGRAMS));
    await(send_numbers("10.0.0.3:9", DATAGRAMS));
    CHECK(plain.total == DATAGRAMS && plain.overtaken == 0);
    for (int i = 0; i < DATAGRAMS; i++) {
        lost += troubled.counts[i] == 0;
        repeated += troubled.counts[i] == 2;
    }
    CHECK_BETWEEN(lost, 120, 220);
    CHECK_BETWEEN(repeated, 80, 180);
    CHECK_BETWEEN(troubled.overtaken, 100, DATAGRAMS);
}

SCENARIO(udp, a_group_reaches_its_members_and_a_broadcast_every_host_in_reach, 3)
{
    struct arrivals member = {0}, other = {0}, cut_off = {0};
    weft_host *host;

    CHECK_EQ(weft_host_create(NULL, "a", count_arrivals(&member, "239.1.1.1:0")), 0);
    CHECK_EQ(weft_host_create(NULL, "b", count_arrivals(&other, NULL)), 0);
    CHECK_EQ(weft_host_create(&host, "c", count_arrivals(&cut_off, "239.1.1.1:0")), 0);
    CHECK_EQ(weft_network_block(NULL, host), 0);
    await(send_numbers("239.1.1.1:9", 3));
    await(send_numbers("255.255.255.255:9", 2));
    CHECK(member.total == 5 && other.total == 2 && cut_off.total == 0);
}
