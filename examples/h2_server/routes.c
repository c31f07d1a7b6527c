/* An order service in miniature: waits stand for a database, and spins for its logic. */
#include "routes.h"

#include "common/server.h"

#include <string.h>

enum kind {
    NOT_FOUND,
    BAD_REQUEST,
    NOT_ALLOWED,
    COMPUTE,
    READ_ORDER,
    CREATE_ORDER
};
enum {
    USUAL_SPIN_US = 2,
    LONGEST_SPIN_US = 10000000
};

const struct route ROUTE_NOT_ALLOWED = {NOT_ALLOWED, 0};

struct route route_of(const char *path, size_t length)
{
    static const char cpu[] = "/cpu?us=";
    char text[32] = "";
    unsigned long spin_us;

    if (length < sizeof text)
        memcpy(text, path, length);
    if (strcmp(text, "/") == 0)
        return (struct route){COMPUTE, USUAL_SPIN_US};
    if (strcmp(text, "/read_order") == 0)
        return (struct route){READ_ORDER, USUAL_SPIN_US};
    if (strcmp(text, "/create_order") == 0)
        return (struct route){CREATE_ORDER, USUAL_SPIN_US};
    if (strncmp(text, cpu, strlen(cpu)) != 0)
        return (struct route){NOT_FOUND, 0};
    if (!server_read_number(text + strlen(cpu), LONGEST_SPIN_US, &spin_us))
        return (struct route){BAD_REQUEST, 0};
    return (struct route){COMPUTE, (unsigned)spin_us};
}

WEFT_ASYNC_DEFINE(int, follow_route, ((struct route, route)), ())
{
    WEFT_BEGIN;
    switch (self->route.kind) {
    case NOT_FOUND:
        WEFT_RETURN(404);
    case BAD_REQUEST:
        WEFT_RETURN(400);
    case NOT_ALLOWED:
        WEFT_RETURN(405);
    case READ_ORDER:
        WEFT_TRY(weft_sleep(WEFT_MS(1)));
        break;
    case CREATE_ORDER:
        WEFT_TRY(weft_sleep(WEFT_MS(2)));
        WEFT_TRY(weft_sleep(WEFT_MS(10)));
        break;
    default:
        break;
    }
    server_spin(WEFT_US(self->route.spin_us));
    WEFT_RETURN(200);
}
