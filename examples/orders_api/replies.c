#include "replies.h"

#include <stdlib.h>

static const struct {
    int result, status;
    const char *message;
} failures[] = {
    {WEFT_HTTP_ERROR(404), 404, "there is no such path"},
    {WEFT_HTTP_ERROR(405), 405, "this path does not take that method"},
    {-EBADMSG, 400, "the body is malformed"},
    {-EMSGSIZE, 413, "the body is too large"},
    {-EBUSY, 503, "every database connection is busy"},
    {-ENOTCONN, 503, "the database is unavailable"},
    {-ECANCELED, 503, "the server is stopping"}, /* or the client has left, and sees nothing */
    {-ETIMEDOUT, 504, "the deadline has passed"},
};

int reply_with_json(weft_http_exchange *exchange, int status, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    int result =
        text ? weft_http_replyf(exchange, status, "application/json", "%s\n", text) : -ENOMEM;

    free(text);
    json_decref(value);
    return result;
}

int reply_with_error(weft_http_exchange *exchange, int status, const char *message)
{
    return reply_with_json(exchange, status, json_pack("{s:s}", "error", message));
}

async int explain_failures(weft_http_exchange *exchange)
{
    int result = await(weft_http_next(exchange));

    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        if (failures[i].result == result)
            return reply_with_error(exchange, failures[i].status, failures[i].message);
    }
    return result < 0 ? reply_with_error(exchange, 500, "the request failed") : result;
}
