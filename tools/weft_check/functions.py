"""What the check knows about the functions of the C library and of weft."""

import re

# The arguments, counted from 0, that a function fills without reading.
OUTPUTS = {
    (name, index)
    for index, names in {
        0: "memset memcpy memmove bzero explicit_bzero strcpy strncpy stpcpy strlcpy sprintf "
        "snprintf vsnprintf strftime fgets fread getcwd getrandom gettimeofday pipe pipe2 time "
        "sigemptyset sigfillset",
        1: "read pread recv recvfrom readlink stat fstat lstat clock_gettime strtol strtoll "
        "strtoul strtoull strtod strerror_r gmtime_r localtime_r waitpid",
        2: "inet_ntop inet_pton",
        3: "socketpair getaddrinfo getsockopt",
    }.items()
    for name in names.split()
}

# The argument that a function's result points into.
RESULT_POINTS_INTO = {
    name: index
    for index, names in {
        0: "memchr memrchr memmem memcpy memmove memset strchr strrchr strstr strcasestr strpbrk "
        "strcpy strncpy stpcpy strcat strncat fgets getcwd",
        2: "inet_ntop",
    }.items()
    for name in names.split()
}

# Which argument is the call, and which is the handle.
SPAWNS: dict[str, tuple[int, int | None]] = {
    "weft__spawn": (2, 3),
    "weft__spawn_blocking": (1, 2),
    "weft__spawn_blocking_to": (1, 2),
    "weft__scope_spawn": (2, None),
    "weft__scope_spawn_to": (2, None),
}
WAITS_FOR_TASKS = frozenset(
    ["weft__join", "weft__scope_join", "weft__scope_next", "weft__scope_close"]
)

# A thread's locks, which belong to the worker and not to the task that took them.
LOCKS = re.compile(r"(pthread_(mutex|spin)|mtx)_lock|pthread_rwlock_(rd|wr)lock|flockfile")
MAY_UNLOCK = re.compile(r"unlock|release", re.IGNORECASE)

# weft's own functions copy what these point to into the call that they build.
COPIED_TYPE = re.compile(r"const (struct )?(weft_\w*(options|address)|sockaddr\w*) \*")


def is_copied(function: str, result_type: str, argument_type: str) -> bool:
    only_stores_arguments = result_type == f"{function}__call"
    return (
        function.startswith("weft_")
        and not only_stores_arguments
        and bool(COPIED_TYPE.match(argument_type))
    )


# These are done with their arguments when they return, except for what their result points into.
NEVER_KEEPS_POINTERS = re.compile(
    r"(|f|d|s|sn)printf|f?puts|f?write|read|perror|ato[il]|mem(cmp|cpy|move|set)|strftime"
    r"|strn?(len|cmp|casecmp|dup|cpy|cat)"
)
