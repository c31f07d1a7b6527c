/* A request's arguments lie inside it, and where the network cuts it makes no difference. */
#include "target.h"

#include "kv_server/request.h"

#include <inttypes.h>

static struct request request;

static void check_integer(struct slice text)
{
    char printed[32];
    int64_t number;

    if (!parse_integer(text, &number))
        return;
    HOLDS((size_t)snprintf(printed, sizeof printed, "%" PRId64, number) == text.length);
    HOLDS(memcmp(printed, text.bytes, text.length) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    enum parse_result result = parse_request(bytes, size, &request);

    check_integer((struct slice){bytes, size});
    HOLDS(result != PARSE_MALFORMED || request.error);
    if (result != PARSE_COMPLETE)
        return 0;

    size_t length = request.length, count = request.count;
    HOLDS(length > 0 && length <= size && count <= MOST_ARGUMENTS);
    for (size_t i = 0; i < count; i++) {
        struct slice argument = request.arguments[i];

        HOLDS(argument.bytes >= bytes && argument.bytes + argument.length <= bytes + length);
        check_integer(argument);
    }
    for (size_t cut = 0; cut < length; cut++)
        HOLDS(parse_request(bytes, cut, &request) == PARSE_INCOMPLETE);
    HOLDS(parse_request(bytes, length, &request) == PARSE_COMPLETE);
    HOLDS(request.length == length && request.count == count);
    return 0;
}
