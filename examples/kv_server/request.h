/* Reading one request of the Redis protocol. It keeps no state and allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOST_ARGUMENTS = 4096,
    LONGEST_INLINE_REQUEST = 64 * 1024,
    LONGEST_REQUEST = 16 * 1024 * 1024,
};

struct slice {
    const char *bytes;
    size_t length;
};

struct request {
    size_t length;     /* of the bytes that it took */
    const char *error; /* the reply, if it is malformed */
    size_t count;      /* 0 for an empty request, which gets no reply */
    struct slice arguments[MOST_ARGUMENTS];
};

enum parse_result {
    PARSE_COMPLETE,
    PARSE_INCOMPLETE, /* never with LONGEST_REQUEST bytes or more */
    PARSE_MALFORMED,
};

/* Takes an array of bulk strings, or a line of words. The arguments point into `bytes`. */
enum parse_result parse_request(const char *bytes, size_t length, struct request *request);

/* Takes only what printing an int64_t could give. */
bool parse_integer(struct slice text, int64_t *number);
