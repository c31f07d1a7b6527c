/* Functions that are defined in C, and called from C and C++. */
#pragma once

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

WEFT_ASYNC_DECLARE(long, sum, ((char, small), (long, large)));
WEFT_ASYNC_DECLARE(void, pause_briefly, ());
WEFT_BLOCKING_DECLARE(long, twice, ((long, number)));

#ifdef __cplusplus
}
#endif
