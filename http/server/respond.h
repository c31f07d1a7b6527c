/* From a request's head to its response's end, in every version of HTTP. */
#pragma once

#include "request.h"

/* Replies with the status's own words. */
void weft__http_reply_with_status(struct request *request, int status);

/* Turns the routes' result into a response. Says whether to finish that, or else to break it off.
 */
bool weft__http_settle(struct request *request, int result);

/* The body of a settled response that is whole. */
static inline struct slice content_of(const struct request *request)
{
    return (struct slice){request->content.data,
                          omits_outgoing_body(&request->exchange) ? 0 : request->content.length};
}

/* Sends what is left of a settled response. Gives 0 or an error. */
async int weft__http_finish(struct request *request);

/* Reads and drops about `most` bytes of the request's body. Gives 0 if that has ended. */
async int weft__http_drop_body(struct request *request, uint64_t most);
