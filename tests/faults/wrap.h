/* Defining what the linker's --wrap puts in place of a function. meson.build lists the names. */
#pragma once

#include "faults/site.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAPPER(type, name, parameters) \
    type __real_##name parameters;      \
    type __wrap_##name parameters;      \
    __attribute__((noinline)) type __wrap_##name parameters

#define REAL(name) __real_##name

/* A call with no effect when it fails, which it shows by setting errno and giving `failure`. */
#define FAILING_WITH(failure, type, name, parameters, arguments, ...)  \
    SITE(name, __VA_ARGS__);                                           \
    WRAPPER(type, name, parameters)                                    \
    {                                                                  \
        return FAILS(&name##_site) ? (failure) : REAL(name) arguments; \
    }                                                                  \
    struct site
/* NOLINTEND(bugprone-macro-parentheses) */

#define FAILING(...) FAILING_WITH(-1, __VA_ARGS__)

#define FAILS(site) sets_errno(STRIKE(site))

static inline bool sets_errno(int fault)
{
    if (fault)
        errno = fault;
    return fault;
}

#define NO_DESCRIPTOR EMFILE, ENFILE, ENOMEM
#define NO_ROOM ENOSPC, EDQUOT
#define BAD_PATH EACCES, ELOOP, ENAMETOOLONG, ENOENT, ENOMEM, ENOTDIR
