/* The patterns of routes, as <weft/http/server.h> describes them. */
#pragma once

#include "target.h"

/* Says whether a pattern is well formed. The other calls take only such patterns. */
bool weft__http_is_pattern(const char *pattern);

/* Gives the pattern's method, which is empty if it takes any. Its path follows after a space. */
static inline struct slice method_of_pattern(const char *pattern)
{
    size_t length = 0;

    while (pattern[length] != '/' && pattern[length] != ' ')
        length++;
    return (struct slice){pattern, length};
}

bool weft__http_matches_method(const char *pattern, const char *method);
bool weft__http_matches_path(const char *pattern, const struct decoded_target *target);

/* Gives what the parameter `name` stands for in a path that matches, or NULL if there is none. */
const char *weft__http_find_parameter(const char *pattern, const struct decoded_target *target,
                                      const char *name);
