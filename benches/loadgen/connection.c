/* Loopback sockets. Sends block, which is harmless: each fits in an empty socket buffer. */
#include "connection.h"

#include "tls.h"

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static int poller = -1;

static void dial(struct connection *connection)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0)
        err(1, "socket");

    /* Closing with a reset leaves no TIME_WAIT, so one run cannot use up the next one's ports. */
    struct linger reset = {.l_onoff = 1};
    struct timeval patience = {.tv_sec = 10};
    int on = 1;
    if (setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on))
        err(1, "setsockopt");

    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)plan.port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    if (connect(fd, (struct sockaddr *)&address, sizeof address))
        err(1, "connect to port %u", plan.port);

    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    if (epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event))
        err(1, "epoll_ctl");
    connection->fd = fd;
}

struct connection *connection_open(unsigned slot_count)
{
    if (poller < 0 && (poller = epoll_create1(0)) < 0)
        err(1, "epoll_create1");

    struct connection *connection = calloc(1, sizeof *connection);
    struct slot *slots = calloc(slot_count, sizeof *slots);
    if (!connection || !slots)
        err(1, "calloc");
    for (unsigned i = 0; i < slot_count; i++)
        slots[i].connection = connection;
    connection->slots = slots;
    connection->slot_count = slot_count;

    dial(connection);
    if (plan.trust_file)
        tls_start(connection);
    if (plan.protocol->start)
        plan.protocol->start(connection);
    return connection;
}

void connection_reopen(struct connection *connection)
{
    close(connection->fd);
    dial(connection);
}

void connection_send(struct connection *connection, const void *data, size_t length)
{
    if (connection->tls) {
        tls_send(connection, data, length);
        return;
    }
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(connection->fd, (const char *)data + done, length - done, MSG_NOSIGNAL);
        if (sent < 0)
            err(1, "send");
        done += (size_t)sent;
    }
}

void connection_receive(struct connection *connection)
{
    static char buffer[65536];
    ssize_t length = recv(connection->fd, buffer, sizeof buffer, MSG_DONTWAIT);
    if (length > 0 && connection->tls)
        tls_receive(connection, buffer, (size_t)length);
    else if (length > 0)
        plan.protocol->receive(connection, buffer, (size_t)length);
    else if (length == 0)
        errx(1, "the server closed a connection");
    else if (errno != EAGAIN)
        err(1, "recv");
}

int connection_wait(struct connection *ready[CONNECTION_BATCH], uint64_t timeout_ns)
{
    struct epoll_event events[CONNECTION_BATCH];
    struct timespec timeout = {(time_t)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000)};
    int count = epoll_pwait2(poller, events, CONNECTION_BATCH, &timeout, NULL);
    if (count < 0 && errno != EINTR)
        err(1, "epoll_pwait2");
    for (int i = 0; i < count; i++)
        ready[i] = events[i].data.ptr;
    return count < 0 ? 0 : count;
}
