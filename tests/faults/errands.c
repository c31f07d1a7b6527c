/* The errands. */
#include "faults/errands.h"

#include "base/memory/source.h"
#include "faults/scenarios/scenario.h"
#include "faults/wrap.h"

#include <sched.h>
#include <string.h>

/* A runtime binds memory only where there are several nodes. */
static int bound_memory(void)
{
    struct weft__source source;

    weft__source_init(&source, &(weft_allocator){0}, 0);

    char *memory = weft__source_allocate(&source, 1, 1);
    if (memory) {
        *memory = 1;
        weft__source_release(&source, memory, 1);
    }
    weft__source_destroy(&source);
    return memory ? 0 : -ENOMEM;
}

static int named_zone(void)
{
    weft_address address;

    return weft_address_parse(&address, "[fe80::1%lo]:80");
}

static atomic_bool has_paused;

SITE(nanosleep, .hidden = {EINTR, EINVAL});

WRAPPER(int, nanosleep, (const struct timespec *pause, struct timespec *left))
{
    int result = FAILS(&nanosleep_site) ? -1 : REAL(nanosleep)(pause, left);

    has_paused = true;
    return result;
}

WEFT_BLOCKING(int, outlast_a_pause, ())
{
    for (weft_time began = real_time(); !has_paused && real_time() - began < WEFT_SECONDS(1);)
        sched_yield();
    return 0;
}

WEFT_ASYNC(int, get_stuck, (), (weft_token * token; int status;))
{
    WEFT_BEGIN;
    /* More than the runtime has room for at first. */
    for (int i = 0; i < 100; i++)
        REQUIRE(UNFAULTED(weft_spawn(weft_yield(), NULL)));
    has_paused = false;
    WEFT_TRY(weft_offload(outlast_a_pause(), &self->status));
    REQUIRE(weft_token_create(&self->token, NULL));
    WEFT_AWAIT(self->status, weft_token_cancelled(self->token));
    weft_token_release(self->token);
    WEFT_RETURN(self->status);
}

static int deadlock_in_test_runtime(void)
{
    weft_runtime *runtime;
    int result = 0, status = weft_test_runtime_create(&runtime, NULL);

    if (status < 0)
        return status;
    status = weft_block_on(runtime, get_stuck(), &result);

    const char *report = weft_test_deadlock_report(runtime);
    CHECK(!*report || (status == -EDEADLK && strstr(report, "deadlock")));
    CHECK(status < 0 || result < 0);
    weft_runtime_destroy(runtime);
    return status == -EDEADLK ? 0 : status ?: result;
}

#if WEFT_HAVE_OPENSSL
static int tls_context(void)
{
    weft_tls_context *context;
    int status = weft_tls_client_create(&context, .insecure = true, .protocols = "h2");

    CHECK(status == 0 || (!context && *weft_tls_create_error()));
    weft_tls_context_release(context);
    return status;
}
#endif

const struct errand errands[] = {{"bound_memory", bound_memory},
                                 {"named_zone", named_zone},
                                 {"deadlock_in_test_runtime", deadlock_in_test_runtime},
                                 IF_TLS({"tls_context", tls_context})};
const unsigned errand_count = sizeof errands / sizeof *errands;
