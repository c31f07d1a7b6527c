/** @file
 * Channels: typed messages between tasks and threads.
 *
 * A channel has a sending and a receiving end. Each end is counted, and any number of tasks and
 * threads may use it at once, as long as somebody holds a reference meanwhile. Give each producer
 * its own reference: the channel closes when the last is released. Channels belong to no runtime.
 *
 * Values are copied. A send that fails, or is cancelled, has no effect, so whatever the value owns
 * is still the sender's. A receive that fails has taken nothing.
 *
 * Each operation has three forms: an awaitable; a `try_` form for any thread, which gives `-EAGAIN`
 * instead of waiting; and a `_wait` form, which blocks a plain thread for at most `timeout` and
 * also gives `-ETIMEDOUT`, or `-EDEADLK` on a worker. A NULL end gives `-EINVAL`.
 */
#pragma once

#include <weft/clock.h>
#include <weft/detail/channel_ends.h>

WEFT__BEGIN_DECLS

/** The type of the sending end of a channel of `type`. It is a pointer, and NULL when empty. */
#define WEFT_SENDER(type) WEFT__END_FOR(__typeof__(type) *, weft_sender)

/** The type of the receiving end of a channel of `type`. It is a pointer, and NULL when empty. */
#define WEFT_RECEIVER(type) WEFT__END_FOR(__typeof__(type) *, weft_receiver)

/** The capacity of a channel that grows as needed, so that a send never waits. */
#define WEFT_UNBOUNDED SIZE_MAX

/** Optional settings of a channel. A broadcast or watch channel calls them while it is locked, so
 * there they must not use that channel. */
typedef struct weft_channel_options {
    /** Called, on any thread, with a pointer to each value that the channel discards: those left
     * when the last receiver goes, or for broadcast and watch, each when it is replaced or the
     * channel is freed. */
    void (*drop)(void *value);
    /** Broadcast and watch only: called with a pointer to each copy that a receiver gets, so that
     * it can take a reference or make a deep copy. */
    void (*retain)(void *value);
} weft_channel_options;

/** Creates a queue that holds `capacity` values, and gives each to one receiver, in order. With 0,
 * a send waits for a receive. See also #WEFT_UNBOUNDED. It closes when either end is gone.
 *
 * Takes the addresses of a #WEFT_SENDER and a #WEFT_RECEIVER, and optional designated initialisers
 * of ::weft_channel_options. Returns 0, or `-ENOMEM` or `-EINVAL` with both NULL. Any thread. */
#define weft_channel_create(sender, receiver, capacity, ...) \
    WEFT__CHANNEL_CREATE(WEFT__CHANNEL_QUEUE, sender, receiver, capacity, NULL, __VA_ARGS__)

/** Like weft_channel_create(), for one value: the first send never waits, and closes the channel.
 * On a worker it comes from the runtime's pooled memory, as a task does, and may outlive it. */
#define weft_oneshot_create(sender, receiver, ...) \
    WEFT__CHANNEL_CREATE(WEFT__CHANNEL_ONESHOT, sender, receiver, 1, NULL, __VA_ARGS__)

/** Like weft_channel_create(), but every receiver from weft_channel_subscribe() gets every value.
 * A send never waits: the channel keeps the last `capacity` values, at least 1. A receiver that
 * falls further behind gets `-EOVERFLOW` once, and goes on from the oldest. The channel stays open
 * without receivers, and `receiver` may be NULL. */
#define weft_broadcast_create(sender, receiver, capacity, ...) \
    WEFT__CHANNEL_CREATE(WEFT__CHANNEL_BROADCAST, sender, receiver, capacity, NULL, __VA_ARGS__)

/** Like weft_broadcast_create(), but holds only the latest value, at first `initial`. A receive
 * gives that value if this receiver has not had it yet, and otherwise waits for the next. */
#define weft_watch_create(sender, receiver, initial, ...)                              \
    ({                                                                                 \
        WEFT__ELEMENT_COPY(weft__initial, *(sender), initial);                         \
        WEFT__CHANNEL_CREATE(WEFT__CHANNEL_WATCH, sender, receiver, 1, &weft__initial, \
                             __VA_ARGS__);                                             \
    })

/** Makes `*receiver` a new receiver of a broadcast or watch channel, given either end. It gets
 * what is sent from now on, after a watch's current value. Returns 0, `-ENOMEM`, or `-EINVAL` for
 * another kind of channel. Any thread. */
#define weft_channel_subscribe(end, receiver) \
    weft__channel_subscribe(WEFT__END(end), WEFT__RECEIVER_OUT(end, receiver))

/** Takes another reference to either end, and gives it back. NULL is ignored. Any thread. */
#define weft_channel_retain(end) ((__typeof__(&*(end)))(void *)weft__channel_retain(WEFT__END(end)))

/** Drops the reference at the address `end`, and empties it. An empty one is ignored. Dropping an
 * end's last reference while an operation waits on it aborts with a message. Any thread. */
#define weft_channel_release(end) ((void)sizeof(WEFT__END(*(end))), weft__channel_release(end))

/** Closes the channel, given either end. Sends give `-EPIPE`, also those that wait; receives give
 * it once they have drained what was sent. Closing again is harmless. Any thread. */
#define weft_channel_close(end) weft__channel_close(WEFT__END(end))

/** Awaitable: `weft_channel_send(sender, value)` waits for room, and sends. Gives 0; `-EPIPE` if
 * the channel is closed; `-ENOMEM` if an unbounded one cannot grow; or the cancellation error. */
#define weft_channel_send(sender, ...) WEFT__CHANNEL_SEND(sender, (__VA_ARGS__))

/** The `try_` form of weft_channel_send(). */
#define weft_channel_try_send(sender, ...)                         \
    ({                                                             \
        WEFT__ELEMENT_COPY(weft__sent, sender, (__VA_ARGS__));     \
        weft__channel_try_send(WEFT__SENDER(sender), &weft__sent); \
    })

/** The `_wait` form of weft_channel_send(). */
#define weft_channel_send_wait(sender, value, timeout)                       \
    ({                                                                       \
        WEFT__ELEMENT_COPY(weft__sent, sender, value);                       \
        weft__channel_send_wait(WEFT__SENDER(sender), &weft__sent, timeout); \
    })

/** Awaitable: waits for a value and moves it to `*value`. Gives 0; `-EPIPE` if the channel is
 * closed and drained; `-EOVERFLOW` (see weft_broadcast_create()); `-EINVAL` if `value` is NULL; or
 * the cancellation error. */
#define weft_channel_recv(receiver, value) weft__channel_recv(WEFT__RECEIVE_INTO(receiver, value))

/** The `try_` form of weft_channel_recv(). */
#define weft_channel_try_recv(receiver, value) \
    weft__channel_try_recv(WEFT__RECEIVE_INTO(receiver, value))

/** The `_wait` form of weft_channel_recv(). */
#define weft_channel_recv_wait(receiver, value, timeout) \
    weft__channel_recv_wait(WEFT__RECEIVE_INTO(receiver, value), timeout)

/** Awaitable: waits for a value, then takes as many as are ready, up to `most`, into the array
 * `values`. Gives how many, or an error of weft_channel_recv(); `-EINVAL` if `most` is 0. */
#define weft_channel_recv_many(receiver, values, most) \
    weft__channel_recv_many(WEFT__RECEIVE_INTO(receiver, values), most)

/** The `try_` form of weft_channel_recv_many(). */
#define weft_channel_try_recv_many(receiver, values, most) \
    weft__channel_try_recv_many(WEFT__RECEIVE_INTO(receiver, values), most)

/** The `_wait` form of weft_channel_recv_many(). */
#define weft_channel_recv_many_wait(receiver, values, most, timeout) \
    weft__channel_recv_many_wait(WEFT__RECEIVE_INTO(receiver, values), most, timeout)

/** Awaitable: gives 0 once the channel is closed, or the cancellation error. It takes either end,
 * and lets a producer stop work that nobody wants any more. */
#define weft_channel_closed(end) weft__channel_closed(WEFT__END(end))

/** Says whether the channel is closed, or `end` is NULL. It may still hold values. Any thread. */
#define weft_channel_is_closed(end) weft__channel_is_closed(WEFT__END(end))

/** Gives how many values the channel holds; for a broadcast or watch receiver, how many of those
 * it has yet to get. Any thread. */
#define weft_channel_length(end) weft__channel_length(WEFT__END(end))

/** Gives how many values a broadcast receiver has lost in all, by falling behind. Any thread. */
#define weft_broadcast_missed(receiver) weft__broadcast_missed(WEFT__RECEIVER(receiver))

/** Copies a watch channel's current value to `*value`, given either end, even after it is closed.
 * That does not count as a receive. Returns 0, or `-EINVAL` for another kind. Any thread. */
#define weft_watch_latest(end, value) \
    weft__watch_latest(WEFT__END(end), WEFT__ELEMENT_OUT(end, value))

/** @cond */
enum weft__channel_kind {
    WEFT__CHANNEL_QUEUE,
    WEFT__CHANNEL_ONESHOT,
    WEFT__CHANNEL_BROADCAST,
    WEFT__CHANNEL_WATCH,
};

typedef struct weft__channel_plan {
    size_t kind, size, alignment, capacity;
    const void *initial;
} weft__channel_plan;

WEFT__API int weft__channel_create(void *sender, void *receiver, const weft__channel_plan *plan,
                                   const weft_channel_options *options, size_t options_size);
WEFT__API int weft__channel_subscribe(struct weft__end *end, void *receiver);
WEFT__API struct weft__end *weft__channel_retain(struct weft__end *end);
WEFT__API void weft__channel_release(void *end);
WEFT__API void weft__channel_close(struct weft__end *end);
WEFT__API bool weft__channel_is_closed(struct weft__end *end);
WEFT__API size_t weft__channel_length(struct weft__end *end);
WEFT__API uint64_t weft__broadcast_missed(struct weft__end *end);
WEFT__API int weft__watch_latest(struct weft__end *end, void *value);

WEFT__API weft__step weft__channel_send_step(weft__frame *frame, void *awaited_result);
WEFT__API int weft__channel_try_send(struct weft__end *end, const void *value);
WEFT__API int weft__channel_send_wait(struct weft__end *end, const void *value, weft_time timeout);
WEFT__AWAITABLE(int, weft__channel_recv, ((struct weft__end *, end), (void *, value)));
WEFT__API int weft__channel_try_recv(struct weft__end *end, void *value);
WEFT__API int weft__channel_recv_wait(struct weft__end *end, void *value, weft_time timeout);
WEFT__AWAITABLE(int, weft__channel_recv_many,
                ((struct weft__end *, end), (void *, values), (size_t, most)));
WEFT__API int weft__channel_try_recv_many(struct weft__end *end, void *values, size_t most);
WEFT__API int weft__channel_recv_many_wait(struct weft__end *end, void *values, size_t most,
                                           weft_time timeout);
WEFT__AWAITABLE(int, weft__channel_closed, ((struct weft__end *, end)));

#define WEFT__CHANNEL_CREATE(kind, sender, receiver, capacity, initial, ...)               \
    ({                                                                                     \
        (void)sizeof(WEFT__SENDER(*(sender)));                                             \
        const weft__channel_plan weft__plan = {kind, sizeof(WEFT__ELEMENT(*(sender))),     \
                                               __alignof__(WEFT__ELEMENT(*(sender))),      \
                                               (size_t)(capacity), initial};               \
        WEFT__OPTIONS(weft_channel_options, weft__options, __VA_ARGS__);                   \
        weft__channel_create(sender, WEFT__RECEIVER_OUT(*(sender), receiver), &weft__plan, \
                             WEFT__GIVEN(weft__options, __VA_ARGS__));                     \
    })

#define WEFT__SEND_STATE_WORDS 5

/* The call holds the value, so a temporary is safe. */
#define WEFT__CHANNEL_SEND(sender, value)                                                      \
    ({                                                                                         \
        WEFT__ELEMENT_COPY(weft__sent, sender, value);                                         \
        WEFT__HEADED(struct weft__end *, weft__sent)                                           \
        weft__sending = {WEFT__SENDER(sender), weft__sent};                                    \
        WEFT__WRAPPER_CALL(int *, weft__sending, weft__channel_send_step, "weft_channel_send", \
                           WEFT__BUILT_IN, WEFT__SEND_STATE_WORDS);                            \
    })
/** @endcond */

WEFT__END_DECLS
