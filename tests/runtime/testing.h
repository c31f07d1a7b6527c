/* What the tests of the test runtime share. */
#pragma once

#include "reports/reports.h"

#define HOUR WEFT_SECONDS(3600)
#define START_TEST(...) start_test((weft_test_options){__VA_ARGS__})

static inline weft_runtime *start_test(weft_test_options options)
{
    weft_runtime *runtime;

    cr_assert_eq(weft_test_runtime_create(&runtime, &options), 0, "%s",
                 weft_runtime_create_error());
    return runtime;
}

/* Gives the virtual time that a call with no result takes. */
#define TIME_OF(call, ...)                                 \
    ({                                                     \
        weft_runtime *timed = START_TEST(__VA_ARGS__);     \
        cr_assert_eq(weft_block_on(timed, call, NULL), 0); \
        weft_time elapsed = weft_test_elapsed(timed);      \
        weft_runtime_destroy(timed);                       \
        elapsed;                                           \
    })
