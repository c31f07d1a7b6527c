/* Showing what a server's runtime is doing: over HTTP, and as a table when it stops. */
#pragma once

#include "http.h"

/* Each replies to the current request, and gives 0 or an error. A task dump shows addresses and
 * source paths, so keep its route from the public. */
WEFT_ASYNC_DECLARE(int, reply_with_metrics, ((struct http_connection *, connection)));
WEFT_ASYNC_DECLARE(int, reply_with_tasks, ((struct http_connection *, connection)));

void print_workers(const weft_runtime *runtime);
