/* What the proxy needs of a client's exchange, beyond <weft/http/client.h>. */
#pragma once

#include <weft/plain.h>

#include <weft/http/client.h>

/* Makes a request that has not been sent give a redirect as its response, whatever the client's
 * options say. */
void weft__http_keep_redirects(weft_http_exchange *exchange);
