/* Calling a request's first handler. */
#pragma once

#include <weft/http/server.h>

typedef void wait_hook(weft_http_exchange *exchange);

/* Runs the handler and gives its result, or -ENOMEM if it was abandoned. If the handler has to
 * wait, `on_wait` is called, once, unless it is NULL. */
WEFT_ASYNC_DECLARE(int, weft__http_dispatch,
                   ((weft_http_handler, handler), (weft_http_exchange *, exchange),
                    (wait_hook *, on_wait)));
