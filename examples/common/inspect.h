/* Showing what a server's runtime is doing: over HTTP, and as a table when it stops. */
#pragma once

#include "service.h"

/* These are handlers. A task dump shows addresses and source paths, so keep it from the public. */
async int reply_with_metrics(weft_http_exchange *exchange);
async int reply_with_tasks(weft_http_exchange *exchange);

void print_workers(const weft_runtime *runtime);
