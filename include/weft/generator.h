/** @file
 * Generators: async functions that give their values one at a time, with no task of their own.
 *
 * The *producer* is an ordinary async function that is passed its generator. It runs only while
 * weft_generator_next() is being awaited, inside the task that opened the generator, and under the
 * deadline, cancellation and task-local values of the function that opened it. It may borrow from
 * that function's frame. Between tasks, use a channel.
 */
#pragma once

#include <weft/detail/channel_ends.h>
#include <weft/waker.h>

WEFT__BEGIN_DECLS

/** The type of a generator of values of `type`. It is a pointer, which other functions may copy. */
#define WEFT_GENERATOR(type) WEFT__END_FOR(__typeof__(type) *, weft_generator)

/** Opens `generator`, a #WEFT_GENERATOR among the function's locals, with `call` as its producer.
 * `generator` is set first, so the call can take it as an argument. The producer's result is `void`
 * or a signed integer. Without memory it is never entered, and weft_generator_next() says so.
 *
 * This arms a clean-up section that cancels the producer and runs it to its end, even if it has not
 * begun. So each use may run once in a call of its function, or it aborts with a message. */
#define WEFT_GENERATOR_OPEN(generator, call) WEFT__GENERATOR_OPEN(__COUNTER__, generator, call)

/** Awaitable: runs the producer until it yields a value, and moves that to `*value`. Gives 1 with a
 * value. Once the producer has ended, it gives 0, or the producer's negative result, or `-ENOMEM`
 * if the producer could not start or was abandoned.
 *
 * If the waiter is cancelled first, it gives that error and loses nothing: the producer stays
 * paused in whatever it awaits, and the next call goes on from there. It also gives `-EPERM` in
 * another task than the one that opened the generator, `-EBUSY` while another call of it waits, and
 * `-EINVAL` if `value` is NULL. */
#define weft_generator_next(generator, value)                                                  \
    weft__generator_next(WEFT__GENERATOR(generator),                                           \
                         WEFT__POINTER_TO(WEFT__ELEMENT_POINTER(generator), (1 ? (value) : 0), \
                                          "pass a pointer to the generator's element type"))

/** Awaitable, for the producer and whatever it awaits: `weft_generator_yield(generator, value)`
 * hands over a copy of the value, and waits until another is wanted or the producer is cancelled.
 * So the value may point into the producer's frame until the next weft_generator_next().
 *
 * Gives 0 if the value was taken. Otherwise the value is still the producer's, which should return:
 * the error is the cancellation error, `-ECANCELED` once the generator is closing, or `-EPERM`
 * outside the producer. */
#define weft_generator_yield(generator, ...) WEFT__GENERATOR_YIELD(generator, (__VA_ARGS__))

/** @cond */
struct weft_generator;

/* Gives NULL without memory, which the other functions accept. */
WEFT__API struct weft_generator *weft__generator_create(size_t value_size);
WEFT__API void weft__generator_start(struct weft_generator *generator, const weft__call *producer);
/* Says whether the producer has ended, and then frees the generator. Otherwise the caller must
 * suspend and ask again. */
WEFT__API bool weft__generator_close(struct weft_generator *generator);
WEFT__API __attribute__((noreturn)) void weft__generator_opened_twice(void);
WEFT__API weft__step weft__generator_yield_step(weft__frame *frame, void *awaited_result);
WEFT__AWAITABLE(int, weft__generator_next, ((struct weft_generator *, generator), (void *, value)));

#define WEFT__GENERATOR(generator)                      \
    ((struct weft_generator *)(void *)WEFT__POINTER_TO( \
        WEFT__SAME_CHANNEL(generator, weft_generator), generator, "pass a WEFT_GENERATOR"))

#define WEFT__GENERATOR_START(generator, call)                                                \
    do {                                                                                      \
        (generator) = (__typeof__(generator))(void *)weft__generator_create(                  \
            sizeof(WEFT__ELEMENT(generator)));                                                \
        WEFT__AUTO weft__producer = (call);                                                   \
        WEFT__ASSERT(                                                                         \
            WEFT__IS(weft__producer.weft__result[0], void *) ||                               \
                WEFT__RESULT_FLAGS(*(WEFT__STORED(WEFT__RESULT_POINTER(weft__producer)) *)0), \
            "a producer's result must be void or a signed integer");                          \
        weft__generator_start(WEFT__GENERATOR(generator), &weft__producer.weft__head);        \
    } while (0)

#define WEFT__GENERATOR_OPEN(number, generator, call)                           \
    do {                                                                        \
        if (self->weft__header.cleanups & 1U << ((number)-weft__first_cleanup)) \
            weft__generator_opened_twice();                                     \
        WEFT__GENERATOR_START(generator, call);                                 \
        WEFT__DEFER(number)                                                     \
        {                                                                       \
            while (!weft__generator_close(WEFT__GENERATOR(generator)))          \
                WEFT_SUSPEND();                                                 \
        }                                                                       \
    } while (0)

/* The call holds the value, so a temporary is safe. */
#define WEFT__GENERATOR_YIELD(generator, value)                               \
    ({                                                                        \
        WEFT__ELEMENT_COPY(weft__yielded, generator, value);                  \
        WEFT__HEADED(struct weft_generator *, weft__yielded)                  \
        weft__yielding = {WEFT__GENERATOR(generator), weft__yielded};         \
        WEFT__WRAPPER_CALL(int *, weft__yielding, weft__generator_yield_step, \
                           "weft_generator_yield", WEFT__BUILT_IN, 1);        \
    })
/** @endcond */

WEFT__END_DECLS
