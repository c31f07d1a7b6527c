/** @file
 * A runtime for tests: one thread, a virtual clock and a seeded scheduler.
 *
 * It is an `on_caller_thread` runtime, used through weft_block_on(), weft_runtime_shutdown() and
 * weft_runtime_destroy(). Each poll goes to a runnable task chosen at random, and when none can
 * run, the clock jumps to the next timer. A shutdown's time-out is in virtual time.
 *
 * When nothing could ever wake a task, weft_block_on() and weft_runtime_shutdown() give `-EDEADLK`.
 * Before it returns, weft_block_on() cancels its call and lets it end, with its result stored as
 * usual; a call that cannot end even then is left as a detached task. weft_runtime_destroy() aborts
 * with the report if cancelled tasks are deadlocked.
 */
#pragma once

#include <weft/runtime.h>

WEFT__BEGIN_DECLS

/** A test runtime's settings. Zero means the default. */
typedef struct weft_test_options {
    /** Decides the order of polls and where each select starts. Default: the decimal number in
     * `WEFT_SEED`, else 0. */
    uint64_t seed;
    /** The real time to wait for pending I/O before the clock jumps. #WEFT_FOREVER keeps to the
     * real clock's pace while there is any; negative does not wait. Default: 10 ms. */
    weft_time io_patience;
    /** The real time for which no task runs after a blocking job starts, so that it takes no
     * virtual time and replays exactly. Negative does not wait. Default: 1 s. */
    weft_time job_patience;
    /** Other threads wake or spawn tasks. That counts as I/O that is always pending. */
    bool expects_threads;
    /** The usual options, such as an allocator. There is one worker unless they ask for more,
     * and all run on the one thread. */
    const weft_runtime_options *runtime;
} weft_test_options;

/** @cond */
WEFT__API int weft__test_runtime_create(weft_runtime **runtime, const weft_test_options *options,
                                        size_t options_size, size_t runtime_options_size);
/** @endcond */

/** Creates a test runtime. `options` may be NULL. Fails as weft_runtime_create() does. */
static inline int weft_test_runtime_create(weft_runtime **runtime, const weft_test_options *options)
{
    return weft__test_runtime_create(runtime, options, sizeof *options,
                                     sizeof(weft_runtime_options));
}

/** Gives the virtual time since the runtime was created, or `-EINVAL` if it is not a test runtime.
 * Any thread. */
WEFT__API weft_time weft_test_elapsed(const weft_runtime *runtime);

/** Gives the seed and a task dump from the moment of the last `-EDEADLK`, or an empty string. The
 * runtime owns the text, which lasts until it next runs. Only the thread that runs it. */
WEFT__API const char *weft_test_deadlock_report(const weft_runtime *runtime);

WEFT__END_DECLS
