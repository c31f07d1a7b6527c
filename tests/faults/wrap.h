/* Defining what the linker's --wrap puts in place of a function. meson.build lists the names. */
#pragma once

#include "faults/site.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAPPER(type, name, parameters) \
    type __real_##name parameters;      \
    type __wrap_##name parameters;      \
    type __wrap_##name parameters

#define REAL(name) __real_##name

/* A call that fails by giving -1 and setting errno, with no effect. */
#define FAILING(type, name, parameters, arguments, ...)         \
    SITE(name, SYSTEM_CALLS, __VA_ARGS__);                      \
    WRAPPER(type, name, parameters)                             \
    {                                                           \
        return fails(&name##_site) ? -1 : REAL(name) arguments; \
    }                                                           \
    struct site

/* One that gives a negative errno, as liburing's do. */
#define REFUSING(name, parameters, arguments, ...)                  \
    SITE(name, SYSTEM_CALLS, __VA_ARGS__);                          \
    WRAPPER(int, name, parameters)                                  \
    {                                                               \
        return fails(&name##_site) ? -errno : REAL(name) arguments; \
    }                                                               \
    struct site
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool fails(struct site *site)
{
    int fault = strike(site);

    if (fault)
        errno = fault;
    return fault;
}
