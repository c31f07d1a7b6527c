/* Finding where a message ends. These are pure functions of plain bytes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct weft__framing {
    enum {
        WEFT__ENDS_BY_LINE,
        WEFT__ENDS_BY_DELIMITER,
        WEFT__ENDS_BY_COUNT,
        WEFT__ENDS_BY_END
    } rule;
    const char *delimiter;
    size_t size;  /* the delimiter's, or the count; not 0 */
    size_t limit; /* on a message, without its ending */
    bool allows_unterminated;

    size_t searched; /* starts at 0: no ending begins before this, so no byte is searched twice */
    size_t length;   /* the message's, once it is found */
};

/* Looks at all the bytes so far, which only grow from call to call. Gives how many the first
 * message takes up; 0 if `has_ended` and there are none; -EAGAIN if more are needed; -EMSGSIZE; or
 * -ENODATA. The outcome does not depend on how the bytes were split. */
ssize_t weft__framing_find(struct weft__framing *framing, const char *data, size_t size,
                           bool has_ended);
