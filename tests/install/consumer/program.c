/* A user's server: it adds two to one client's byte, and ends at SIGTERM. */
#include "sum.h"

#include <stdio.h>

WEFT_ASYNC(int, answer, ((weft_socket, peer)), (char byte;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        weft_close(self->peer);
    }
    WEFT_TRY(weft_recv(self->peer, &self->byte, 1));
    WEFT_AWAIT(self->byte, sum(self->byte, 2));
    WEFT_TRY(weft_send_all(self->peer, &self->byte, 1));
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, serve, ((weft_signals, signals)), (weft_socket listener, peer;))
{
    WEFT_BEGIN;
    weft_address address;
    if (weft_address_parse(&address, "127.0.0.1:0") < 0 ||
        weft_listen(&self->listener, &address) < 0 ||
        weft_socket_address(self->listener, &address) < 0)
        WEFT_RETURN(-1);
    WEFT_DEFER {
        weft_close(self->listener);
        weft_close(self->signals);
    }
    printf("listening on 127.0.0.1:%d\n", weft_address_port(&address));
    (void)fflush(stdout);

    WEFT_TRY(weft_accept(self->listener, &self->peer));
    WEFT_TRY(answer(self->peer));
    WEFT_TRY(weft_signals_next(self->signals));
    WEFT_RETURN(0);
}

int main(void)
{
    weft_signals signals;
    int result = -1;

    if (weft_signals_open(&signals, SIGTERM) < 0)
        return 1;
    printf("weft %s: jemalloc %d, libnuma %d, openssl %d\n", weft_version(),
           weft_built_with("jemalloc"), weft_built_with("libnuma"), weft_built_with("openssl"));
    return weft_block_on(NULL, serve(signals), &result) < 0 || result < 0;
}
