/* How a channel's end carries its direction and its element type. Not for direct use. */
#pragma once

#include <weft/async.h>

/* What every end really points to. The other two only tell the directions apart. */
struct weft__end;
struct weft_sender;
struct weft_receiver;

#define WEFT__END_FOR(element_pointer, side) WEFT__CARRIER(element_pointer, struct side)
#define WEFT__ELEMENT_POINTER(end) __typeof__((*(end))(0))
#define WEFT__ELEMENT(end) __typeof__(*(WEFT__ELEMENT_POINTER(end))0)
#define WEFT__SAME_CHANNEL(end, side) WEFT__END_FOR(WEFT__ELEMENT_POINTER(end), side)

#define WEFT__SENDER(end)                                                                    \
    ((struct weft__end *)(void *)WEFT__POINTER_TO(WEFT__SAME_CHANNEL(end, weft_sender), end, \
                                                  "pass a WEFT_SENDER"))
#define WEFT__RECEIVER(end)                                                                    \
    ((struct weft__end *)(void *)WEFT__POINTER_TO(WEFT__SAME_CHANNEL(end, weft_receiver), end, \
                                                  "pass a WEFT_RECEIVER"))
#define WEFT__RECEIVER_OUT(end, receiver)                                \
    WEFT__POINTER_TO(WEFT__SAME_CHANNEL(end, weft_receiver) *, receiver, \
                     "pass the address of a WEFT_RECEIVER of the channel's element type")
/* The conditional makes an array decay. */
#define WEFT__ELEMENT_OUT(end, value)                               \
    WEFT__POINTER_TO(WEFT__ELEMENT_POINTER(end), (1 ? (value) : 0), \
                     "pass a pointer to the channel's element type")
#define WEFT__RECEIVE_INTO(receiver, value) \
    WEFT__RECEIVER(receiver), WEFT__ELEMENT_OUT(receiver, value)

#ifdef __cplusplus
#define WEFT__END(end) ((void)sizeof(WEFT__ELEMENT(end)), (struct weft__end *)(void *)(end))
#define WEFT__ELEMENT_COPY(name, end, value) WEFT__ELEMENT(end) name = (value)
#else
#define WEFT__END(end)                                                             \
    ((void)sizeof(struct {                                                         \
         _Static_assert(WEFT__IS(end, WEFT__SAME_CHANNEL(end, weft_sender)) ||     \
                            WEFT__IS(end, WEFT__SAME_CHANNEL(end, weft_receiver)), \
                        "pass a WEFT_SENDER or a WEFT_RECEIVER");                  \
         char weft__unused;                                                        \
     }),                                                                           \
     (struct weft__end *)(void *)(end))

/* The compiler's classes: 1 to 4 are integers, 5 is a pointer and 8 is floating. */
#define WEFT__IS_NUMBER(value) \
    (__builtin_classify_type(value) <= 4 || __builtin_classify_type(value) == 8)
#define WEFT__IS_POINTER(value) (__builtin_classify_type(value) == 5)
#define WEFT__POINTEE(value) \
    __typeof__(*__builtin_choose_expr(WEFT__IS_POINTER(value), value, (char *)0))
#define WEFT__POINTERS_AGREE(a, b)                                        \
    (WEFT__IS_POINTER(a) && WEFT__IS_POINTER(b) &&                        \
     (__builtin_types_compatible_p(WEFT__POINTEE(a), WEFT__POINTEE(b)) || \
      __builtin_types_compatible_p(WEFT__POINTEE(a), void) ||             \
      __builtin_types_compatible_p(WEFT__POINTEE(b), void)))

/* C only warns about most values that do not fit. */
#define WEFT__FITS(value, element)           \
    (WEFT__IS(value, __typeof__(element)) || \
     (WEFT__IS_NUMBER(value) && WEFT__IS_NUMBER(element)) || WEFT__POINTERS_AGREE(value, element))

/* Declares `name` as an element. clang skips a check that mentions a name it has rejected. */
#define WEFT__ELEMENT_COPY(name, end, value)                          \
    WEFT__ELEMENT(end) name = (value);                                \
    _Static_assert(WEFT__FITS(value, *(WEFT__ELEMENT_POINTER(end))0), \
                   "the value's type differs from the channel's element type")
#endif
