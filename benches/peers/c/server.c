/* Thread-per-core start-up. The kernel spreads connections over SO_REUSEPORT listeners. */
#include "server.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*serve_worker)(const struct server_worker *);

/* Stores the port it was given back in `address`, for the listeners that follow. */
static int listen_on(struct sockaddr_in *address)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    socklen_t length = sizeof *address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        bind(fd, (struct sockaddr *)address, length) || listen(fd, SOMAXCONN) ||
        getsockname(fd, (struct sockaddr *)address, &length))
        err(1, "listen");
    return fd;
}

static void *run_worker(void *argument)
{
    const struct server_worker *worker = argument;
    serve_worker(worker);
    errx(1, "worker %u stopped", worker->index);
}

void server_main(int argc, char **argv, const char *driver,
                 void (*serve)(const struct server_worker *))
{
    const char *host = "127.0.0.1";
    int port = 0, count = 1;
    bool valid = argc % 2 == 0 && (!strcmp(argv[1], "echo") || !strcmp(argv[1], "http"));
    for (int i = 2; valid && i < argc; i += 2) {
        if (!strcmp(argv[i], "--host"))
            host = argv[i + 1];
        else if (!strcmp(argv[i], "--port"))
            port = atoi(argv[i + 1]);
        else if (!strcmp(argv[i], "--workers"))
            count = atoi(argv[i + 1]);
        else
            valid = false;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    if (!valid || count < 1 || inet_pton(AF_INET, host, &address.sin_addr) != 1)
        errx(2, "expected echo|http [--host H] [--port N] [--workers N]");

    signal(SIGPIPE, SIG_IGN);
    serve_worker = serve;
    struct server_worker *workers = calloc((size_t)count, sizeof *workers);
    if (!workers)
        err(1, "calloc");
    for (int i = 0; i < count; i++) {
        workers[i] =
            (struct server_worker){(unsigned)i, listen_on(&address), !strcmp(argv[1], "http")};
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_worker, &workers[i]))
            errx(1, "cannot start a thread");
    }
    printf("listening on %s:%u (%s, %d workers)\n", host, ntohs(address.sin_port), driver, count);
    fflush(stdout);
    for (;;)
        pause();
}
