/* Running a request through the table of routes. */
#pragma once

#include "request.h"

/* Makes the first route that matches the running one, and gives its handler. If none does, it gives
 * a handler that refuses the request. */
weft_http_handler weft__http_route(struct request *request);
