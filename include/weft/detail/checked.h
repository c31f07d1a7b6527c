/* What async functions tell AddressSanitizer about their frames. Not for direct use.
 *
 * A function's locals are filled when it starts, so that reading one too early shows. When a callee
 * ends, its caller poisons the callee's locals, so that a pointer into them is reported. The next
 * frame goes in the same place, and code that knows nothing of this may put it there. So the poison
 * lasts only until the caller awaits again, suspends or ends. */
#pragma once

#include <weft/detail/frame.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WEFT__CHECKS_FRAMES
#endif
#endif

#if (defined(WEFT__CHECKS_FRAMES) || defined(__SANITIZE_ADDRESS__)) && !defined(__cplusplus)

void __asan_poison_memory_region(const volatile void *memory, size_t size);
void __asan_unpoison_memory_region(const volatile void *memory, size_t size);

/* Each library or program has its own, and removes the poison that it has laid. */
__attribute__((weak, visibility("hidden"))) __thread struct weft__ended {
    weft__frame *frame; /* the last that ended on this thread */
    const weft__function *function;
    weft__frame *caller;
    bool is_poisoned;
} weft__ended;

static inline size_t weft__locals_offset(const weft__function *function)
{
    return function->result_offset + function->result_size;
}

static inline void weft__lift_poison(void)
{
    if (weft__ended.is_poisoned)
        __asan_unpoison_memory_region(weft__ended.frame, weft__ended.function->size);
    weft__ended.is_poisoned = false;
}

static inline void weft__before_step(weft__frame *frame)
{
    size_t offset = weft__locals_offset(frame->function);

    weft__lift_poison();
    if (!frame->line)
        __builtin_memset((char *)frame + offset, 0xbe, frame->function->size - offset);
}

static inline weft__step weft__after_step(weft__frame *frame, weft__step step)
{
    weft__lift_poison();
    weft__ended =
        (struct weft__ended){frame, frame->function, step.suspended ? NULL : frame->caller, false};
    return step;
}

static inline void weft__before_await(void)
{
    weft__lift_poison();
    weft__ended.caller = NULL;
}

/* The last frame to end is not the callee's if that was compiled without these checks. */
static inline void weft__after_await(weft__frame *caller, void *result)
{
    const weft__function *function = weft__ended.function;
    char *callee = (char *)weft__ended.frame;

    if (weft__ended.caller != caller || callee + function->result_offset != result ||
        weft__ended.frame->function != function)
        return;
    __asan_poison_memory_region(callee + weft__locals_offset(function),
                                function->size - weft__locals_offset(function));
    weft__ended.is_poisoned = true;
}

#define WEFT__CHECKED_STEP(frame, step) (weft__before_step(frame), weft__after_step(frame, step))
#define WEFT__BEFORE_AWAIT() weft__before_await()
#define WEFT__AFTER_AWAIT(caller, result) weft__after_await(caller, result)

#else

#define WEFT__CHECKED_STEP(frame, step) (step)
#define WEFT__BEFORE_AWAIT() (void)0
#define WEFT__AFTER_AWAIT(caller, result) (void)0

#endif
