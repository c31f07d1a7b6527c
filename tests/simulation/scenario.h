/* What the tests of simulation share. */
#pragma once

#include <weft/plain.h>

#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

#define HOUR WEFT_SECONDS(3600)

/* Defines a test whose body runs on the host "test", once for each of `count` seeds. */
#define SCENARIO(suite, name, count)                                                    \
    static async void suite##_##name(void);                                             \
    static async int suite##_##name##_passes(void)                                      \
    {                                                                                   \
        await(suite##_##name());                                                        \
        return 0;                                                                       \
    }                                                                                   \
    Test(suite, name)                                                                   \
    {                                                                                   \
        cr_assert_eq(weft_simulation_sweep(suite##_##name##_passes(), .seeds = (count), \
                                           .time_limit = 100 * HOUR),                   \
                     0);                                                                \
    }                                                                                   \
    static async void suite##_##name(void)

#define CHECK_BETWEEN(actual, least, most)                            \
    ({                                                                \
        long long between = (long long)(actual);                      \
        if (between < (long long)(least))                             \
            check_equal(__FILE__, __LINE__, #actual, between, least); \
        if (between > (long long)(most))                              \
            check_equal(__FILE__, __LINE__, #actual, between, most);  \
    })

/* Runs a call that gives an int as a task of the host's program, and gives its result. */
#define ON(host, call)                                                            \
    ({                                                                            \
        WEFT_HANDLE(int) visitor;                                                 \
        int visited;                                                              \
        CHECK_EQ(weft_runtime_spawn(weft_host_runtime(host), call, &visitor), 0); \
        CHECK_EQ(await(weft_join(&visitor, &visited)), 0);                        \
        visited;                                                                  \
    })

static inline weft_host *idle_host(const char *name)
{
    weft_host *host;

    CHECK_EQ(weft_host_create(&host, name, weft_sleep(WEFT_FOREVER)), 0);
    return host;
}

static inline weft_address address_of(const char *text)
{
    weft_address address;

    CHECK_EQ(weft_address_parse(&address, text), 0);
    return address;
}

static inline weft_socket listen_on(const char *text)
{
    weft_address address = address_of(text);
    weft_socket listener;

    CHECK_EQ(weft_listen(&listener, &address), 0);
    return listener;
}
