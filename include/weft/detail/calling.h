/* The paths of an await that are compiled into its caller. Not for direct use. */
#pragma once

#include <weft/detail/frame.h>

WEFT__BEGIN_DECLS

#define WEFT__ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Writes the header of a frame that fits behind its caller's. */
WEFT__ALWAYS_INLINE weft__frame *weft__push(weft__frame *caller, uint32_t caller_size,
                                            uint32_t room, const weft__function *function)
{
    weft__frame *callee = (weft__frame *)(void *)((char *)caller + caller_size);
    weft__frame header = {function, caller, 0, 0, room, 0};

    *callee = header;
    return callee;
}

/* For a size that the compiler knows. Word by word, it can take the values from registers; a wider
 * load of what was just stored would stall. */
WEFT__ALWAYS_INLINE void weft__copy_words(void *to, const void *from, size_t size)
{
    size_t words = __builtin_constant_p(size) && size <= 64 ? size / 8 : 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < words; i++)
        __builtin_memcpy((char *)to + 8 * i, (const char *)from + 8 * i, 8);
    __builtin_memcpy((char *)to + 8 * words, (const char *)from + 8 * words, size - 8 * words);
}

/* Runs a pushed frame until it finishes or suspends. Gives the innermost frame that waits. */
WEFT__ALWAYS_INLINE weft__frame *weft__enter(weft__frame *callee, const weft__function *function,
                                             const void *arguments, size_t arguments_size)
{
    weft__copy_words(callee + 1, arguments, arguments_size);
    return function->step(callee, NULL).suspended;
}

typedef struct weft__branch_head {
    void *result;
    size_t size; /* of this head and its call */
} weft__branch_head;

/* A fork-join's result type, by which an await knows it. */
typedef struct weft__forked {
    char weft__empty[0];
} weft__forked;

/* Says whether this worker has enough calls on offer to thieves already. */
WEFT__API bool weft__fork_is_needless(void);

/* Takes over a fork-join that began in line, now that its first or second call has suspended. */
WEFT__API void weft__fork_take_over(weft__frame *fork, bool in_second);

WEFT__ALWAYS_INLINE const weft__function *weft__branch_function(const char *branch)
{
    const weft__function *function;

    __builtin_memcpy(&function, branch + sizeof(weft__branch_head), sizeof(weft__call));
    return function;
}

/* Says whether the compiler knows the branch's function, and its frame fits in `room`. */
WEFT__ALWAYS_INLINE bool weft__branch_is_near(const char *branch, uint32_t room)
{
    uint32_t size = weft__branch_function(branch)->inline_size;

    return __builtin_constant_p(size) && size <= room;
}

WEFT__ALWAYS_INLINE weft__frame *weft__run_branch(weft__frame *fork, uint32_t fork_size,
                                                  uint32_t room, const char *branch)
{
    const weft__function *function = weft__branch_function(branch);
    weft__frame *callee = weft__push(fork, fork_size, room, function);
    weft__frame *suspended =
        weft__enter(callee, function, branch + sizeof(weft__branch_head) + sizeof(weft__call),
                    function->arguments_size);
    void *result;

    __builtin_memcpy(&result, branch, sizeof result);
    if (!suspended && result)
        __builtin_memcpy(result, (char *)callee + function->result_offset, function->result_size);
    return suspended;
}

/* Most forks deep in a recursion are never offered, and then are just two direct calls. */
WEFT__ALWAYS_INLINE weft__frame *weft__enter_fork(weft__frame *fork, const weft__function *function,
                                                  const void *branches, size_t size)
{
    const char *first = (const char *)branches;
    uint32_t room = fork->room - function->size;
    size_t first_size;

    __builtin_memcpy(&first_size, first + offsetof(weft__branch_head, size), sizeof first_size);
    if (!weft__branch_is_near(first, room) || !weft__branch_is_near(first + first_size, room) ||
        !weft__fork_is_needless())
        return weft__enter(fork, function, branches, size);

    weft__frame *suspended = weft__run_branch(fork, function->size, room, first);
    bool in_second = !suspended;

    if (__builtin_expect(in_second, 1))
        suspended = weft__run_branch(fork, function->size, room, first + first_size);
    if (__builtin_expect(suspended != NULL, 0)) {
        __builtin_memcpy(fork + 1, branches, size);
        weft__fork_take_over(fork, in_second);
    }
    return suspended;
}

WEFT__END_DECLS
