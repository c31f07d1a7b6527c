/* What the C++ tests use of C, and what C uses of them. */
#pragma once

#include <weft/call.h>
#include <weft/generator.h>
#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

struct point {
    double x, y;
};

WEFT_ASYNC_POINTER(int, descent, ((int, depth)));

/* C defines these. */
WEFT_ASYNC_DECLARE(struct point, mirror, ((struct point, point)));
WEFT_ASYNC_DECLARE(int, descend_in_c, ((int, depth)));
WEFT_ASYNC_DECLARE(int, need_much_memory, ());
WEFT_ASYNC_DECLARE(int, clean_up_after_cpp, ((bool, after_waiting), (int *, cleanups)));
WEFT_ASYNC_DECLARE(int, drain, ((WEFT_RECEIVER(int), numbers)));
WEFT_ASYNC_DECLARE(int, sum_of_cpp_generator, ());

void refuse_memory(bool refuse);

/* C++ defines these. */
WEFT_ASYNC_DECLARE(int, descend_in_cpp, ((int, depth)));
WEFT_ASYNC_DECLARE(void, throw_bad_alloc, ((bool, after_waiting)));
WEFT_ASYNC_DECLARE(int, count_in_cpp, ((WEFT_GENERATOR(int), out)));

#ifdef __cplusplus
}
#endif
