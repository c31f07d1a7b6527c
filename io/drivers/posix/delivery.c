/* Reading a connection's TCP state. */
#include "io/drivers/posix/delivery.h"

#include <errno.h>
#include <linux/tcp.h>
#include <netinet/in.h>

/* The states in which the peer has not acknowledged our FIN. The C library's header names them, but
 * it conflicts with the kernel's, and lacks the count of acknowledged bytes. */
enum {
    FIN_WAIT1 = 4,
    LAST_ACK = 9,
    CLOSING = 11,
};

int weft__measure_delivery(int socket, uint64_t *acknowledged)
{
    struct tcp_info info = {0};

    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) < 0)
        return -errno;
    *acknowledged = info.tcpi_bytes_acked;
    return info.tcpi_state != FIN_WAIT1 && info.tcpi_state != LAST_ACK &&
           info.tcpi_state != CLOSING;
}
