/* Making a test runtime. */
#include "base/sized.h"
#include "runtime/testing/loop.h"
#include "runtime/testing/run.h"

static bool fill_defaults(weft_test_options *options)
{
    if (!options->io_patience)
        options->io_patience = WEFT_MS(10);
    if (!options->job_patience)
        options->job_patience = WEFT_SECONDS(1);
    return options->seed || weft__seed_from_environment(&options->seed) >= 0;
}

int weft__test_runtime_create(weft_runtime **runtime, const weft_test_options *options,
                              size_t options_size, size_t runtime_options_size)
{
    weft_test_options known;
    struct weft__test *test;

    *runtime = NULL;
    if (weft__is_simulated())
        return weft__runtime_explain(-ENOTSUP, WEFT__NO_RUNTIME_IN_SIMULATION);
    if (weft__copy_sized(&known, sizeof known, options, options_size) < 0)
        return weft__runtime_explain(-EINVAL, "an option is newer than this library");
    if (!fill_defaults(&known))
        return weft__runtime_explain(-EINVAL, WEFT__BAD_SEED);
    if (!(test = weft__test_loop_create(&known)))
        return weft__runtime_explain(-ENOMEM, "out of memory");
    return weft__runtime_build(runtime, known.runtime, runtime_options_size, test);
}
