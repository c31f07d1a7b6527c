/* Sockets that come from outside, and errors that Linux would disguise. */
#include "io/host/host.h"

#include <netinet/tcp.h>
#include <sys/resource.h>

static int option_of(weft_socket socket, int name)
{
    int value;

    CHECK_EQ(weft_socket_get_option(socket, IPPROTO_TCP, name, &value, sizeof value), sizeof value);
    return value;
}

static bool accepts_without_delay(weft_runtime *runtime, weft_socket listener)
{
    weft_socket peer;

    CHECK_EQ(CALL_ON(runtime, 0, accept_into(listener, &peer)), 0);
    return option_of(peer, TCP_NODELAY);
}

/* The connection that makes a service manager start a server is always there before it. */
Test(sockets, adopted_ones_send_without_delay_as_do_connections_that_were_waiting)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_address address = private_address();
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    weft_socket listener, client, again;

    CHECK(bind(descriptor, &address.any, address.length) == 0 && listen(descriptor, 8) == 0);
    CHECK_EQ(getsockname(descriptor, &address.any, &address.length), 0);
    CHECK_EQ(weft_socket_adopt(&client, dial_directly(&address)), 0);
    CHECK(option_of(client, TCP_NODELAY));
    await_events(descriptor, POLLIN);
    CHECK_EQ(weft_socket_adopt(&listener, descriptor), 0);
    CHECK(accepts_without_delay(runtime, listener));
    close(dial_directly(&address));
    CHECK(accepts_without_delay(runtime, listener));

    CHECK_EQ(weft_socket_set_option(listener, IPPROTO_TCP, TCP_NODELAY, &(int){0}, sizeof(int)), 0);
    CHECK_EQ(weft_socket_adopt(&again, descriptor), -EEXIST);
    close(dial_directly(&address));
    CHECK(!accepts_without_delay(runtime, listener));
    stop_runtime(runtime);
}

Test(sockets, a_keep_alive_past_the_system_s_limit_is_cut_to_it)
{
    const weft_time times[] = {WEFT_SECONDS(32767), WEFT_SECONDS(32768), WEFT_FOREVER};
    weft_address address = private_address();
    weft_socket listener;

    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        CHECK_EQ(weft_listen(&listener, &address, .keep_alive = times[i]), 0);
        CHECK_EQ(option_of(listener, TCP_KEEPIDLE), 32767);
    }
}

/* Naming the source forces what the kernel otherwise chooses once in many tries. */
Test(sockets, a_connect_to_its_own_end_is_refused_and_leaves_the_port_free)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_address address;
    weft_socket client;
    int status;

    CHECK_EQ(weft_close(open_listener(&address)), 0);
    CHECK_EQ(weft_block_on(runtime, weft_connect(&client, &address, .source = address), &status),
             0);
    CHECK_EQ(status, -ECONNREFUSED);
    CHECK_EQ(try_to_bind(&address, SOCK_STREAM), 0);
    stop_runtime(runtime);
}

/* The first look-up also fails to read the resolver's own settings. */
Test(sockets, a_look_up_without_descriptors_says_so)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    weft_address address;
    struct rlimit usual;
    int status;

    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
        CHECK_EQ(weft_block_on(runtime, weft_lookup("localhost", 80, &address, 1), &status), 0);

        int parsed = weft_address_parse(&address, "[fe80::1%lo]:80");
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
        CHECK_EQ(parsed, -EMFILE);
        CHECK_EQ(status, -EMFILE);
        CHECK_EQ(weft_block_on(runtime, weft_lookup("localhost", 80, &address, 1), &status), 0);
        CHECK_EQ(status, 1);
    }
    stop_runtime(runtime);
}
