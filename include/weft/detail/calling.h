/* The paths of an await that are compiled into its caller. Not for direct use. */
#pragma once

#include <weft/detail/frame.h>

WEFT__BEGIN_DECLS

#define WEFT__ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Where a callee's frame goes: `offset` bytes after `base`, in the same segment. */
typedef struct weft__site {
    weft__frame *base;
    uint32_t offset;
} weft__site;

WEFT__ALWAYS_INLINE weft__frame *weft__frame_at(weft__site site)
{
    return (weft__frame *)(void *)((char *)site.base + site.offset);
}

WEFT__ALWAYS_INLINE bool weft__fits(weft__site site, const weft__function *function)
{
    return function->inline_size <= site.base->room - site.offset;
}

/* Writes the header of a frame that fits. */
WEFT__ALWAYS_INLINE weft__frame *weft__push(weft__site site, weft__frame *caller,
                                            const weft__function *function)
{
    weft__frame header = {function, caller, 0, 0, site.base->room - site.offset, 0};

    *weft__frame_at(site) = header;
    return weft__frame_at(site);
}

/* For a size that the compiler knows. Word by word, it can take the values from registers; a wider
 * load of what was just stored would stall. */
WEFT__ALWAYS_INLINE void weft__copy_words(void *to, const void *from, size_t size)
{
    size_t words = __builtin_constant_p(size) && size <= 128 ? size / 8 : 0;

#pragma GCC unroll 16
    for (size_t i = 0; i < words; i++)
        __builtin_memcpy((char *)to + 8 * i, (const char *)from + 8 * i, 8);
    __builtin_memcpy((char *)to + 8 * words, (const char *)from + 8 * words, size - 8 * words);
}

WEFT__ALWAYS_INLINE weft__frame *weft__run_at(weft__site site, weft__frame *caller,
                                              const weft__function *function, const void *arguments,
                                              size_t arguments_size)
{
    weft__frame *callee = weft__push(site, caller, function);

    weft__copy_words(callee + 1, arguments, arguments_size);
    return function->step(callee, NULL).suspended;
}

/* Runs a call that fits until it finishes or suspends. Gives the innermost frame that waits. */
WEFT__ALWAYS_INLINE weft__frame *weft__enter(weft__site site, const weft__function *function,
                                             const void *arguments, size_t arguments_size)
{
    return weft__run_at(site, site.base, function, arguments, arguments_size);
}

typedef struct WEFT__WORD_ALIGNED weft__branch_head {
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
WEFT__API void weft__fork_take_over(weft__frame *fork, const weft__frame *suspended,
                                    bool in_second);

WEFT__ALWAYS_INLINE const weft__function *weft__branch_function(const char *branch)
{
    const weft__function *function;

    __builtin_memcpy(&function, branch + sizeof(weft__branch_head), sizeof function);
    return function;
}

/* Says whether the compiler knows the branch's function, and its frame fits. A built-in call, even
 * inside regions, may look at the frame that awaits it, so that must have been written. */
WEFT__ALWAYS_INLINE bool weft__branch_is_near(weft__site site, const char *branch)
{
    uint32_t size = weft__branch_function(branch)->inline_size;

    return __builtin_constant_p(size) &&
           !(weft__branch_function(branch)->flags & (WEFT__BUILT_IN | WEFT__IS_REGION)) &&
           weft__fits(site, weft__branch_function(branch));
}

#define WEFT__BRANCH_START (sizeof(weft__branch_head) + sizeof(weft__call))

WEFT__ALWAYS_INLINE weft__frame *weft__run_branch(weft__site site, weft__frame *fork,
                                                  const char *branch)
{
    const weft__function *function = weft__branch_function(branch);
    weft__frame *suspended =
        weft__run_at(site, fork, function, branch + WEFT__BRANCH_START, function->arguments_size);
    void *result;

    __builtin_memcpy(&result, branch, sizeof result);
    if (__builtin_expect(!suspended, 1) && result)
        __builtin_memcpy(result, (char *)weft__frame_at(site) + function->result_offset,
                         function->result_size);
    return suspended;
}

/* Most forks deep in a recursion are never offered, and then are just two direct calls. The fork's
 * own frame is written only if one suspends, and without the arguments of a call that has begun. */
WEFT__ALWAYS_INLINE weft__frame *weft__enter_fork(weft__site site, const weft__function *function,
                                                  const void *branches, size_t size)
{
    weft__site beyond = {site.base, site.offset + function->size};
    weft__frame *fork = weft__frame_at(site);
    const char *first = (const char *)branches;
    size_t first_size;

    __builtin_memcpy(&first_size, first + offsetof(weft__branch_head, size), sizeof first_size);

    const char *second = first + first_size;
    if (__builtin_expect(!weft__branch_is_near(beyond, first) ||
                             !weft__branch_is_near(beyond, second) || !weft__fork_is_needless(),
                         0))
        return weft__enter(site, function, branches, size);

    weft__frame *suspended = weft__run_branch(beyond, fork, first);
    bool in_second = !suspended;

    if (__builtin_expect(!in_second, 0))
        weft__copy_words((char *)(fork + 1) + first_size, second, size - first_size);
    else if (__builtin_expect(!(suspended = weft__run_branch(beyond, fork, second)), 1))
        return NULL;
    else
        weft__copy_words((char *)(fork + 1) + first_size, second, WEFT__BRANCH_START);
    weft__copy_words(fork + 1, first, WEFT__BRANCH_START);
    weft__fork_take_over(weft__push(site, site.base, function), suspended, in_second);
    return suspended;
}

WEFT__END_DECLS
