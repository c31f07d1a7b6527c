/* What the service does for each request. */
#pragma once

#include <weft/weft.h>

struct route {
    unsigned kind;
    unsigned spin_us;
};

extern const struct route ROUTE_NOT_ALLOWED;

struct route route_of(const char *path, size_t length);

/* Gives an HTTP status, or the cancellation error. */
WEFT_ASYNC_DECLARE(int, follow_route, ((struct route, route)));
