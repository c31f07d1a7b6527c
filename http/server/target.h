/* Decoding a request's target (RFC 9112, section 3.2, and RFC 3986). It does no I/O. */
#pragma once

#include "http/message/fields.h"

struct decoded_target {
    /* The path, whose first byte is a slash. */
    const char *path;
    size_t path_length;
    /* The same bytes with a zero for each slash that parts two segments. An encoded slash stays. */
    const char *segments;
    struct text query; /* a list of fields that owns no memory */
};

/* Says whether `host` may stand in a URL as its host and port. */
bool weft__http_is_authority(struct slice host);

/* Says whether a target has only bytes that may stand unescaped. The parsers of the two versions
 * differ in what they let through. */
bool weft__http_is_escaped(struct slice target);

/* Says whether other software may find other segments in a path than routes do: by decoding a
 * slash, or by merging two. */
static inline bool is_ambiguous(const struct decoded_target *target)
{
    return memchr(target->segments, '/', target->path_length) || strstr(target->path, "//");
}

/* If `*target` is in the absolute form, takes its authority off and leaves the path and the query,
 * which may be empty or start with `?`. Says whether it was. */
bool weft__http_split_absolute(struct slice *target, struct slice *authority);

/* Decodes a target in the origin form into `memory`, which must be empty and outlive the result.
 * Gives 0, -EBADMSG or -ENOMEM. */
int weft__http_decode_target(struct slice target, struct text *memory,
                             struct decoded_target *decoded);
