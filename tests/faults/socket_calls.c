/* Calls that make, name and connect sockets. */
#include "faults/edges.h"
#include "faults/transfers.h"
#include "faults/wrap.h"

#include <ifaddrs.h>
#include <netdb.h>

FAILING(int, socket, (int family, int type, int protocol), (family, type, protocol),
        .reported = {NO_DESCRIPTOR, EACCES, EAFNOSUPPORT, EINVAL, ENOBUFS, EPROTONOSUPPORT});
FAILING(int, socketpair, (int family, int type, int protocol, int *ends),
        (family, type, protocol, ends),
        .reported = {NO_DESCRIPTOR, EAFNOSUPPORT, EOPNOTSUPP, EPROTONOSUPPORT});
FAILING(int, bind, (int socket, const struct sockaddr *address, socklen_t size),
        (socket, address, size), .reported = {BAD_PATH, EADDRINUSE, EADDRNOTAVAIL, EINVAL, EROFS});
FAILING(int, listen, (int socket, int backlog), (socket, backlog),
        .reported = {EADDRINUSE, EOPNOTSUPP});
FAILING(int, shutdown, (int socket, int how), (socket, how), .reported = {EINVAL, ENOTCONN});
FAILING(int, getsockname, (int socket, struct sockaddr *address, socklen_t *size),
        (socket, address, size), .reported = {EINVAL, ENOBUFS});
FAILING(int, getpeername, (int socket, struct sockaddr *address, socklen_t *size),
        (socket, address, size), .reported = {EINVAL, ENOBUFS, ENOTCONN});
FAILING(int, setsockopt, (int socket, int level, int name, const void *value, socklen_t size),
        (socket, level, name, value, size), .reported = {EINVAL, ENOMEM, ENOPROTOOPT, EPERM});
FAILING(int, getsockopt, (int socket, int level, int name, void *value, socklen_t *size),
        (socket, level, name, value, size), .reported = {EINVAL, ENOBUFS, ENOPROTOOPT});

bool is_stream(int descriptor)
{
    int type = SOCK_STREAM;

    REAL(getsockopt)(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM;
}

SITE(connect, .hidden = {EALREADY, EINPROGRESS, EINTR},
     .reported = {EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EAGAIN, ECONNREFUSED,
                  ENETUNREACH, EPERM, EPROTOTYPE, ETIMEDOUT},
     .left_out = "EISCONN: it says that an earlier call succeeded");

/* Only a stream's connection is ever under way. */
WRAPPER(int, connect, (int socket, const struct sockaddr *address, socklen_t size))
{
    int fault = STRIKE(&connect_site);
    bool is_under_way = fault == EALREADY || fault == EINPROGRESS || fault == EINTR;

    if (is_under_way && !is_stream(socket))
        fault = 0;
    else if (is_under_way)
        raise_edge(socket);
    return sets_errno(fault) ? -1 : REAL(connect)(socket, address, size);
}

FAILING(int, getifaddrs, (struct ifaddrs * *list), (list),
        .reported = {NO_DESCRIPTOR, EACCES, ENOBUFS});

/* Each stands for the resolver's error that the library turns into it. */
#define RESOLVER_ERRORS EAGAIN, EIO, EMFILE, ENOENT, ENOMEM

SITE(getaddrinfo, .reported = {RESOLVER_ERRORS});
SITE(getnameinfo, .reported = {RESOLVER_ERRORS});

static int resolver_error(void)
{
    return errno == EAGAIN   ? EAI_AGAIN
           : errno == EIO    ? EAI_FAIL
           : errno == ENOENT ? EAI_NONAME
           : errno == ENOMEM ? EAI_MEMORY
                             : EAI_SYSTEM;
}

WRAPPER(int, getaddrinfo,
        (const char *name, const char *service, const struct addrinfo *hints,
         struct addrinfo **found))
{
    return FAILS(&getaddrinfo_site) ? resolver_error()
                                    : REAL(getaddrinfo)(name, service, hints, found);
}

WRAPPER(int, getnameinfo,
        (const struct sockaddr *address, socklen_t length, char *name, socklen_t size,
         char *service, socklen_t service_size, int flags))
{
    return FAILS(&getnameinfo_site)
               ? resolver_error()
               : REAL(getnameinfo)(address, length, name, size, service, service_size, flags);
}
