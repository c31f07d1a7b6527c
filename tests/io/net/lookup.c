/* Name look-up, against a resolver that the linker puts in the system's place. */
#include "io/network.h"

#include <netdb.h>
#include <string.h>

static atomic_int is_resolving, may_answer, answers;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **list);
void __wrap_freeaddrinfo(struct addrinfo *list);

/* Every name that it knows is 127.0.0.2, then 127.0.0.1. */
int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **list)
{
    static weft_address addresses[2];
    static struct addrinfo entries[2];

    (void)service, (void)hints;
    CHECK_EQ(weft_worker_number(), -EPERM);
    if (strcmp(host, "unknown.test") == 0)
        return EAI_NONAME;
    if (strcmp(host, "busy.test") == 0)
        return EAI_AGAIN;
    if (strcmp(host, "slow.test") == 0) {
        is_resolving = 1;
        SPIN_UNTIL(may_answer);
    }
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(weft_address_ip(&addresses[i], i ? "127.0.0.1" : "127.0.0.2", 0), 0);
        entries[i] = (struct addrinfo){.ai_family = AF_INET,
                                       .ai_addr = &addresses[i].any,
                                       .ai_addrlen = addresses[i].length,
                                       .ai_next = i ? NULL : &entries[1]};
    }
    *list = entries;
    answers++;
    return 0;
}

void __wrap_freeaddrinfo(struct addrinfo *list)
{
    (void)list;
    answers--;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

WEFT_ASYNC(void, look_up, (), (weft_address found[4], expected; char long_name[300];))
{
    WEFT_BEGIN;
    self->expected = loopback(80);
    CHECK_AWAIT(weft_lookup("two.test", 80, self->found, 4), 2);
    CHECK(weft_address_equal(&self->found[1], &self->expected));
    CHECK_AWAIT(weft_lookup("two.test", 80, self->found, 1), 1);
    CHECK_AWAIT(weft_lookup("127.0.0.1", 80, self->found, 4), 1);
    CHECK(weft_address_equal(&self->found[0], &self->expected));

    CHECK_AWAIT(weft_lookup("unknown.test", 80, self->found, 4), -ENOENT);
    CHECK_AWAIT(weft_lookup("busy.test", 80, self->found, 4), -EAGAIN);
    CHECK_AWAIT(weft_lookup("", 80, self->found, 4), -EINVAL);
    CHECK_AWAIT(weft_lookup("two.test", 65536, self->found, 4), -EINVAL);
    CHECK_AWAIT(weft_lookup("two.test", 80, self->found, 0), -EINVAL);
    memset(self->long_name, 'n', sizeof self->long_name);
    self->long_name[sizeof self->long_name - 1] = '\0';
    CHECK_AWAIT(weft_lookup(self->long_name, 80, self->found, 4), -ENAMETOOLONG);
    WEFT_RETURN();
}

Test(lookup, gives_addresses_in_order_or_a_specific_error)
{
    RUN(look_up(), .workers = 1);
    cr_assert_eq(answers, 0);
}

Test(lookup, cancelling_does_not_wait_for_the_resolver)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    WEFT_HANDLE(int) asker;
    weft_address found;

    cr_assert_eq(weft_runtime_spawn(runtime, weft_lookup("slow.test", 80, &found, 1), &asker), 0);
    SPIN_UNTIL(is_resolving);
    weft_cancel(asker);
    CHECK_JOIN(&asker, -ECANCELED);
    may_answer = 1;
    stop_runtime(runtime);
    cr_assert_eq(answers, 0);
}

Test(lookup, a_shielded_one_that_is_queued_outlasts_a_cancelling_shutdown)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1, .blocking_threads = 1);
    WEFT_HANDLE(int) slow, queued;
    weft_address found[2];

    cr_assert_eq(weft_runtime_spawn(runtime, weft_lookup("slow.test", 80, &found[0], 1), &slow), 0);
    SPIN_UNTIL(is_resolving);
    cr_assert_eq(weft_runtime_spawn(runtime, weft_shield(weft_lookup("two.test", 80, &found[1], 1)),
                                    &queued),
                 0);
    /* The one worker runs this after it has queued the job. */
    cr_assert_eq(weft_block_on(runtime, weft_yield(), NULL), 0);
    cr_assert_eq(weft_runtime_shutdown(runtime, WEFT_SHUTDOWN_CANCEL, 0), -ETIMEDOUT);
    CHECK_JOIN(&slow, -ECANCELED);
    may_answer = 1;
    CHECK_JOIN(&queued, 1);
    stop_runtime(runtime);
    cr_assert_eq(answers, 0);
}

WEFT_ASYNC(void, connect_by_name, (),
           (weft_address address, peer; weft_socket listener, client; unsigned port;))
{
    WEFT_BEGIN;
    self->listener = listen_on_loopback(&self->address);
    self->port = (unsigned)weft_address_port(&self->address);
    CHECK_AWAIT(weft_connect_host(&self->client, "two.test", self->port), 0);
    CHECK_EQ(weft_socket_peer_address(self->client, &self->peer), 0);
    CHECK(weft_address_equal(&self->peer, &self->address));
    weft_close(self->listener);
    CHECK_AWAIT(weft_connect_host(&self->client, "two.test", self->port), -ECONNREFUSED);
    CHECK_AWAIT(weft_connect_host(&self->client, "unknown.test", self->port), -ENOENT);
    WEFT_RETURN();
}

Test(lookup, connecting_by_name_tries_each_address)
{
    RUN(connect_by_name(), .workers = 1);
}
