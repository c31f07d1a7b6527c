/* The request that a proxy makes of its upstream server. */
#pragma once

#include <weft/http/proxy.h>

/* Prepares it from a server's `exchange`, and sends nothing. Gives 0, -EINVAL or -ENOMEM. The
 * caller closes `*upstream`, which starts as NULL, whatever the result. */
int weft__http_prepare_upstream(weft_http_exchange **upstream, const weft_http_exchange *exchange,
                                weft_http_client *client, const char *origin,
                                const weft_http_forward_options *options);
