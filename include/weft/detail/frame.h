/* The layouts that the macros compile into programs. Not for direct use, and frozen.
 *
 * A call is a function descriptor followed by its arguments. A frame is a header, the arguments,
 * the result and the locals, in that order. A callee's frame follows its caller's in memory. */
#pragma once

#include <weft/detail/preprocessor.h>

WEFT__BEGIN_DECLS

#define WEFT__FUNCTION_VERSION 1
#define WEFT__FRAME_ALIGNMENT 8
#define WEFT__MAX_CLEANUPS 30

enum {
    WEFT__SIGNED_RESULT = 1,    /* int, long or long long: a negative value may be an error */
    WEFT__BUILT_IN = 2,         /* part of weft: with a signed result, it can report -ENOMEM */
    WEFT__SEES_ABANDONMENT = 4, /* is resumed with NULL when its callee was abandoned */
    WEFT__IS_REGION = 8,        /* its arguments are a weft__region_head and a call */
};

typedef struct WEFT__WORD_ALIGNED weft__frame {
    const struct weft__function *function;
    struct weft__frame *caller;
    int32_t resume;    /* label offset from the function's exit */
    uint32_t line;     /* of the last await that suspended; 0 before the first */
    uint32_t room;     /* bytes from this header to the end of its segment */
    uint32_t cleanups; /* a bit for each armed section, then two for the runtime */
} weft__frame;

/* A struct, so that a plain `return` does not compile. */
typedef struct weft__use_WEFT_RETURN {
    weft__frame *suspended; /* the innermost waiting frame, or NULL when finished */
} weft__step;

typedef struct weft__function {
    uint8_t version;
    uint8_t flags;
    uint16_t arguments_alignment;
    uint32_t arguments_size;
    uint32_t inline_size; /* `size`, or UINT32_MAX if only the runtime can align the frame */
    uint32_t size;
    uint32_t alignment;
    uint32_t result_offset;
    uint32_t result_size;
    uint32_t line;
    weft__step (*step)(weft__frame *frame, void *awaited_result);
    const char *name;
    const char *file;
} weft__function;

/* The start of every call. */
typedef struct WEFT__WORD_ALIGNED weft__call {
    const weft__function *function;
} weft__call;

/* Stands in for a void result. */
typedef struct weft__void {
    char weft__empty[0];
} weft__void;

typedef struct weft__outcome {
    weft__frame *suspended;
    void *result;
} weft__outcome;

/* Makes a call whose frame does not fit behind its caller's. */
WEFT__API weft__outcome weft__call_far(weft__frame *caller, const weft__call *call);

/* Makes a call whose layout only its descriptor knows. */
WEFT__API weft__outcome weft__call_erased(weft__frame *caller, const weft__call *call);

/* Disarms the last armed clean-up section and gives its number, or -1 when all have run. */
WEFT__API int weft__next_cleanup(weft__frame *frame);

WEFT__END_DECLS

/* Types travel as pointers to them, which also works for void. */
#define WEFT__CALL_TYPE(result_pointer, arguments_type) \
    struct {                                            \
        weft__call weft__head;                          \
        arguments_type weft__arguments;                 \
        union {                                         \
            result_pointer weft__result[0];             \
            char weft__kind[0];                         \
        };                                              \
    }
#define WEFT__IS_JOB(call) (sizeof((call).weft__kind[0]) != sizeof(char))
/* An erased call's type gives only the most that its arguments may take. */
#define WEFT__IS_ERASED(call) WEFT__IS(&(call).weft__kind[0], unsigned char *)
#define WEFT__RESULT_POINTER(call) __typeof__((call).weft__result[0])
#ifdef __cplusplus
extern "C++" {
template <typename Result> Result *weft__stored(Result *);
weft__void *weft__stored(void *);
}
#define WEFT__STORED(result_pointer) __typeof__(*weft__stored((result_pointer)0))
#else
#define WEFT__STORED(result_pointer) \
    __typeof__(*_Generic((result_pointer)0, void * : (weft__void *)0, default : (result_pointer)0))
#endif
#define WEFT__RESULT_FLAGS(result)                                                  \
    (WEFT__IS(result, int) || WEFT__IS(result, long) || WEFT__IS(result, long long) \
         ? WEFT__SIGNED_RESULT                                                      \
         : 0)

/* The part of a callee's frame that its caller knows. */
#define WEFT__FRAME_START(result_pointer, arguments_type) \
    weft__frame weft__header;                             \
    arguments_type weft__arguments;                       \
    WEFT__STORED(result_pointer) weft__result

#ifdef WEFT__BUILDING_LIBRARY
#define WEFT__ORIGIN WEFT__BUILT_IN
#else
#define WEFT__ORIGIN 0
#endif

#define WEFT__DESCRIBE(frame_type, arguments_type, step_function, title, extra_flags)          \
    {                                                                                          \
        .version = WEFT__FUNCTION_VERSION,                                                     \
        .flags = (extra_flags) | WEFT__RESULT_FLAGS(((frame_type *)0)->weft__result),          \
        .arguments_alignment = __alignof__(arguments_type),                                    \
        .arguments_size = sizeof(arguments_type),                                              \
        .inline_size =                                                                         \
            __alignof__(frame_type) > WEFT__FRAME_ALIGNMENT ? UINT32_MAX : sizeof(frame_type), \
        .size = sizeof(frame_type), .alignment = __alignof__(frame_type),                      \
        .result_offset = offsetof(frame_type, weft__result),                                   \
        .result_size = sizeof(((frame_type *)0)->weft__result), .line = __LINE__,              \
        .step = (step_function), .name = (title), .file = __FILE__,                            \
    }

/* Ends a statement expression with a call of a runtime function whose arguments hold other calls,
 * so that their size is known only here. `state_words` of the frame are the runtime's. */
#define WEFT__WRAPPER_CALL(result_pointer, arguments, step_function, title, flags, state_words)  \
    typedef struct {                                                                             \
        WEFT__FRAME_START(result_pointer, __typeof__(arguments));                                \
        WEFT__WORD_ALIGNED uint64_t weft__state[state_words];                                    \
    } weft__wrapper_frame __attribute__((unused));                                               \
    static const weft__function weft__wrapper =                                                  \
        WEFT__DESCRIBE(weft__wrapper_frame, __typeof__(arguments), step_function, title, flags); \
    typedef WEFT__CALL_TYPE(result_pointer, __typeof__(arguments)) weft__wrapper_call            \
        __attribute__((unused));                                                                 \
    (weft__wrapper_call)                                                                         \
    {                                                                                            \
        {&weft__wrapper}, (arguments),                                                           \
        {                                                                                        \
        }                                                                                        \
    }

/* A fixed head with a call in the next word, whatever the call's alignment. */
#define WEFT__HEADED(head_type, call)                                \
    struct __attribute__((packed, aligned(WEFT__FRAME_ALIGNMENT))) { \
        head_type weft__head;                                        \
        WEFT__WORD_ALIGNED __typeof__(call) weft__inner;             \
    }
