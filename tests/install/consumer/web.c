/* A user's HTTP server, which its own client asks. It is in macros, so it needs no weft-cc. */
#include <stdio.h>
#include <weft/http.h>
#include <weft/weft.h>

WEFT_ASYNC(int, accept_order, ((weft_http_exchange *, exchange)), ())
{
    WEFT_BEGIN;
    WEFT_RETURN(weft_http_set_status(self->exchange, 202));
}

WEFT_ASYNC(int, ask, ((const char *, url)),
           (weft_http_client * client; weft_http_exchange * exchange; int status;))
{
    WEFT_BEGIN;
    if (weft_http_client_create(&self->client) < 0)
        WEFT_RETURN(-1);
    WEFT_AWAIT(self->status, weft_http_get(self->client, &self->exchange, self->url));
    weft_http_close(self->exchange);
    weft_http_client_release(self->client);
    WEFT_RETURN(self->status);
}

int main(void)
{
    static const weft_http_route routes[] = {WEFT_HTTP_ROUTE("GET /", accept_order), {0}};
    weft_address address;
    weft_socket listener;
    char url[64];
    int status = -1;

    if (weft_address_parse(&address, "127.0.0.1:0") < 0 || weft_listen(&listener, &address) < 0 ||
        weft_socket_address(listener, &address) < 0)
        return 1;
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d/", weft_address_port(&address));
    return weft_block_on(NULL,
                         weft_select(WEFT_BRANCH(NULL, weft_http_serve(listener, routes)),
                                     WEFT_BRANCH(&status, ask(url))),
                         NULL) < 0 ||
           status != 202;
}
