/* Scenarios of UDP, name look-up, passed descriptors and watched ones. */
#include "faults/scenarios/connections.h"

#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_DATAGRAMS = 60, /* the receiver's queue holds them all, so none is dropped */
    BATCH = 3
};

/* Each datagram is one byte: its number. */
struct post {
    weft_socket from, to;
    weft_address address;
    uint64_t sent, received; /* a bit for each */
    unsigned char count;
};

static void deliver(struct post *post, unsigned char number)
{
    CHECK(number < post->count && !(post->received >> number & 1));
    post->received |= 1ULL << number;
}

WEFT_ASYNC(int, send_datagrams, ((struct post *, post), (struct script, script)),
           (unsigned char numbers[BATCH], next; weft_datagram batch[BATCH]; ssize_t count;))
{
    struct post *post = self->post;

    WEFT_BEGIN;
    for (self->next = 0; self->next < post->count; self->next += (unsigned char)self->count) {
        for (unsigned i = 0; i < BATCH; i++) {
            self->numbers[i] = (unsigned char)(self->next + i);
            self->batch[i] = (weft_datagram){&self->numbers[i], 1, .peer = post->address};
        }
        if (self->next % 4 == 1 && self->next + BATCH <= post->count)
            PERSIST(self->count, weft_send_batch(post->from, self->batch, BATCH));
        else
            PERSIST(self->count, weft_send_to(post->from, self->numbers, 1, &post->address));
        REQUIRE((int)self->count);
        post->sent |= ((1ULL << self->count) - 1) << self->next;
        WEFT_TRY(weft_yield());
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, receive_datagrams, ((struct post *, post), (struct script, script)),
           (unsigned char numbers[BATCH]; weft_datagram batch[BATCH]; ssize_t count;
            unsigned step;))
{
    struct post *post = self->post;

    WEFT_BEGIN;
    for (self->step = 0; __builtin_popcountll(post->received) < post->count; self->step++) {
        for (unsigned i = 0; i < BATCH; i++)
            self->batch[i] = (weft_datagram){&self->numbers[i], .capacity = 1};
        if (self->step % 2)
            PERSIST(self->count, weft_recv_batch(post->to, self->batch, BATCH));
        else
            PERSIST(self->count, weft_recv_from(post->to, self->numbers, 1, &self->batch[0].peer));
        REQUIRE((int)self->count);
        for (ssize_t i = 0; i < self->count; i++)
            deliver(post, self->numbers[i]);
    }
    WEFT_RETURN(0);
}

static bool audit_post(struct post *post)
{
    struct pollfd queue = {weft_descriptor(post->to), POLLIN, 0};
    unsigned char number;

    while (poll(&queue, 1, post->sent & ~post->received ? -1 : 0) == 1) {
        CHECK_EQ(recv(queue.fd, &number, 1, 0), 1);
        deliver(post, number);
    }
    return post->received == post->sent;
}

WEFT_ASYNC_DEFINE(int, datagrams, ((struct script, script)),
                  (struct post post; WEFT_SCOPE(void) team;))
{
    struct post *post = &self->post;

    WEFT_BEGIN;
    *post = (struct post){.count = (unsigned char)(self->script.steps % MOST_DATAGRAMS)};
    WEFT_DEFER {
        CHECK(UNFAULTED(audit_post(post)));
        weft_close(post->from);
        weft_close(post->to);
    }
    CHECK_EQ(weft_address_parse(&post->address, "127.0.0.1:0"), 0);
    REQUIRE(weft_udp_open(&post->from, &post->address));
    REQUIRE(weft_udp_open(&post->to, &post->address));
    REQUIRE(weft_socket_address(post->to, &post->address));
    REQUIRE(weft_udp_connect(post->from, &post->address));
    OPEN_TEAM(self->team);
    ENLIST(self->team, receive_datagrams(post, offshoot(&self->script)));
    ENLIST(self->team, send_datagrams(post, offshoot(&self->script)));
    WEFT_TRY(weft_scope_join(self->team));
    WEFT_RETURN(0);
}

/* These two replace the system's resolver, so that no query leaves the process. Being weak
 * stops a link-time optimiser from taking this one's results for all that its wrapper can give. */
__attribute__((weak)) int getaddrinfo(const char *name, const char *service,
                                      const struct addrinfo *hints, struct addrinfo **found)
{
    struct answer {
        struct addrinfo entry;
        struct sockaddr_in address;
    } *answer = malloc(sizeof *answer);

    (void)name, (void)service, (void)hints;
    if (!answer)
        return EAI_MEMORY;
    answer->address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    answer->entry = (struct addrinfo){.ai_family = AF_INET,
                                      .ai_socktype = SOCK_STREAM,
                                      .ai_addrlen = sizeof answer->address,
                                      .ai_addr = (struct sockaddr *)&answer->address};
    *found = &answer->entry;
    return 0;
}

void freeaddrinfo(struct addrinfo *found)
{
    free(found);
}

WEFT_ASYNC_DEFINE(int, connecting_by_name, ((struct script, script)),
                  (weft_socket listener, client; weft_address address; int status;))
{
    WEFT_BEGIN;
    self->listener = self->client = (weft_socket){{0}};
    WEFT_DEFER {
        hang_up(self->client);
        weft_close(self->listener);
    }
    REQUIRE(listen_on_loopback(&self->listener, &self->address));
    PERSIST(self->status, weft_connect_host(&self->client, "weft.test",
                                            (unsigned)weft_address_port(&self->address)));
    /* A crowd may have filled the blocking pool. */
    WEFT_RETURN(self->status == -EAGAIN && self->script.is_crowded ? 0 : self->status);
}

/* One end of a pair travels over another, and is then adopted and watched. */
WEFT_ASYNC_DEFINE(int, passing_descriptors, ((struct script, script)),
                  (weft_socket carrier[2], cargo[2], adopted; weft_pollable pollable;
                   weft_descriptors arrived; int sent[2], descriptor; char byte;))
{
    WEFT_BEGIN;
    self->cargo[0] = self->cargo[1] = self->adopted = (weft_socket){{0}};
    self->pollable = (weft_pollable){{0}};
    self->arrived = (weft_descriptors){&self->descriptor, .capacity = 1};
    REQUIRE(weft_socket_pair(&self->carrier[0], &self->carrier[1]));
    WEFT_DEFER {
        close_pair(self->carrier);
        close_pair(self->cargo);
        weft_close(self->adopted);
        weft_close(self->pollable);
        if (self->arrived.count > 0)
            (void)UNFAULTED(close(self->descriptor));
    }
    REQUIRE(weft_socket_pair(&self->cargo[0], &self->cargo[1]));
    /* There is no room for the second. */
    self->sent[0] = self->sent[1] = weft_descriptor(self->cargo[0]);
    INSIST(weft_send_descriptors(self->carrier[0], "!", 1, self->sent, 2));
    INSIST(weft_recv_descriptors(self->carrier[1], &self->byte, 1, &self->arrived));
    CHECK_EQ(self->arrived.count, 1);
    REQUIRE(weft_pollable_open(&self->pollable, self->descriptor));
    REQUIRE(weft_socket_adopt(&self->adopted, self->descriptor));
    self->arrived.count = 0;
    INSIST(weft_send(self->cargo[1], "?", 1));
    INSIST(weft_ready(self->pollable, WEFT_READABLE));
    INSIST(weft_recv(self->adopted, &self->byte, 1));
    CHECK_EQ(self->byte, '?');
    WEFT_RETURN(0);
}
