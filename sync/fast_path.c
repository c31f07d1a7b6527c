/* Fast paths for a task's send and receive on a queue. They cover nearly all traffic: a value goes
 * to a waiting receiver or into the ring, a receiver takes from the ring, or either side parks.
 *
 * An operation tries three tiers in turn:
 *
 * 1. The step function uses the hand-off word, which needs no lock (channel.h). It makes only tail
 *    calls, so it saves no registers.
 * 2. send_locked and receive_locked do what fifo.c would under the lock, in half the instructions.
 * 3. In any other case the operation leaves the channel as it was, refunds its unit of budget, and
 *    starts again on the general path in transfer.c. */
#include "sync/channel.h"
#include "sync/wait.h"

struct recv_frame {
    weft__frame header;
    struct weft__channel_recv__arguments arguments;
    union {
        int weft__result;
        struct weft__waiter waiter;
    };
};

_Static_assert(offsetof(struct recv_frame, weft__result) ==
                   sizeof(weft__frame) + sizeof(struct weft__channel_recv__arguments),
               "programs look for the result right after the arguments");

/* A cheap proof that the task is not cancelled and needs no claim. A boundary is a task's root or a
 * shield, and an operation directly inside either never has a claim. */
WEFT__INLINE bool allows_fast_path(const struct weft__context *here)
{
    return weft__likely(weft__region_is_live_boundary(here->strand->region));
}

/* A send's arguments are the end, then the value. */
WEFT__INLINE struct weft__end *sending_end(weft__frame *frame)
{
    return *(struct weft__end **)(void *)(frame + 1);
}

/* Takes the receiver that waits in the hand-off word, if there is one. The caller must then copy a
 * value to it and fire it. */
WEFT__INLINE bool take_handoff(struct weft__channel *channel, struct weft__waiter **receiver)
{
    uintptr_t seen = weft__load(&channel->handoff, RELAXED);

    *receiver = weft__handoff_waiter(seen);
    /* Pairs with the releases in park_in_handoff and receive_locked. */
    return seen > WEFT__HANDOFF_EMPTY &&
           weft__cas(&channel->handoff, &seen, WEFT__HANDOFF_EMPTY, ACQUIRE, RELAXED);
}

WEFT__OUT_OF_LINE static weft__step send_slowly(weft__frame *frame, struct weft__context *here)
{
    here->budget++;
    return weft__channel_poll_send(frame);
}

/* The caller holds the lock, and this releases it. */
WEFT__OUT_OF_LINE static weft__step park_sender(weft__frame *frame, struct weft__context *here,
                                                struct weft__channel *channel)
{
    struct weft__waiter *waiter = weft__frame_result(frame);

    weft__wakeup_init(&waiter->wakeup, here->task);
    waiter->claim = NULL;
    waiter->value = weft__wrapper_inner(frame);
    weft__waiters_park(&channel->senders, waiter);
    weft__unlock(&channel->lock);
    return weft__wait_end(frame, waiter, WEFT__MUST_WAIT);
}

/* This and hand_over are for an operation that may use the fast path, and has spent its unit of
 * budget. */
WEFT__OUT_OF_LINE static weft__step send_locked(weft__frame *frame, struct weft__context *here,
                                                struct weft__channel *channel)
{
    if (weft__unlikely(channel->kind != WEFT__CHANNEL_QUEUE))
        return send_slowly(frame, here);
    weft__channel_lock(channel);

    struct weft__waiter *receiver = channel->receivers.first;
    struct weft__ring *ring = &channel->ring;
    if (weft__unlikely(receiver ? receiver->claim != NULL
                                : channel->is_closed || ring->length == ring->slots)) {
        if (!receiver && !channel->is_closed && !channel->is_unbounded)
            return park_sender(frame, here, channel);
        weft__unlock(&channel->lock);
        return send_slowly(frame, here);
    }
    if (receiver) {
        weft__waiters_dequeue(&channel->receivers, receiver, 0);
        weft__ring_copy(ring, receiver->value, weft__wrapper_inner(frame));
        weft__unlock(&channel->lock);
        weft__wakeup_fire(&receiver->wakeup);
    } else {
        weft__ring_push(ring, weft__wrapper_inner(frame));
        weft__unlock(&channel->lock);
    }
    return weft__wait_end(frame, weft__frame_result(frame), 0);
}

WEFT__OUT_OF_LINE static weft__step hand_over(weft__frame *frame, struct weft__waiter *receiver,
                                              struct weft__channel *channel)
{
    weft__ring_copy(&channel->ring, receiver->value, weft__wrapper_inner(frame));
    weft__wakeup_fire_task(&receiver->wakeup, 0);
    return weft__wait_end(frame, weft__frame_result(frame), 0);
}

WEFT__OUT_OF_LINE static weft__step send_in_region(weft__frame *frame, struct weft__context *here)
{
    struct weft__end *end = sending_end(frame);
    struct weft__waiter *receiver;

    if (!end || !weft__wait_allows_fast_path(frame, here))
        return weft__channel_poll_send(frame);
    here->budget--;
    if (take_handoff(end->channel, &receiver))
        return hand_over(frame, receiver, end->channel);
    return send_locked(frame, here, end->channel);
}

weft__step weft__channel_send_step(weft__frame *frame, void *awaited_result)
{
    struct weft__context *here = weft__here;
    struct weft__end *end = sending_end(frame);
    struct weft__waiter *receiver;

    (void)awaited_result;
    if (weft__unlikely(frame->resume != WEFT__STAGE_NEW || !end || !allows_fast_path(here)))
        return send_in_region(frame, here);
    if (weft__unlikely(--here->budget < 0))
        return send_slowly(frame, here);

    struct weft__channel *channel = end->channel;
    if (!take_handoff(channel, &receiver))
        return send_locked(frame, here, channel);
    if (weft__unlikely(channel->ring.size != sizeof(uint64_t)))
        return hand_over(frame, receiver, channel);

    /* The result follows the value, whose size is now known. */
    uint64_t *value = weft__wrapper_inner(frame);
    weft__ring_copy(&channel->ring, receiver->value, value);
    weft__wait_end(frame, value + 1, 0);
    weft__wakeup_fire_task(&receiver->wakeup, 0);
    return (weft__step){NULL};
}

WEFT__OUT_OF_LINE static weft__step poll_recv(struct recv_frame *self)
{
    /* The line marks the frame as the library's in dumps. */
    self->header.line = __LINE__;
    return weft__channel_poll_recv(&self->header, self->arguments.end, self->arguments.value,
                                   &self->waiter);
}

WEFT__OUT_OF_LINE static weft__step receive_slowly(struct recv_frame *self,
                                                   struct weft__context *here)
{
    here->budget++;
    return poll_recv(self);
}

/* Prepares the waiter as if it had left a queue with the status 0. A sender that takes it from the
 * hand-off word then only has to copy the value and fire it. */
WEFT__INLINE uintptr_t prepare_waiter(struct recv_frame *self, const struct weft__context *here)
{
    weft__note_write(&self->waiter.wakeup.state);
    weft__note_write(&self->waiter.wakeup.status);
    self->waiter.from = NULL;
    self->waiter.wakeup = (struct weft__wakeup){.task = here->task, .state = WEFT__WAKEUP_WAITING};
    self->waiter.value = self->arguments.value;
    return (uintptr_t)&self->waiter;
}

WEFT__INLINE bool park_in_handoff(struct recv_frame *self, const struct weft__context *here,
                                  struct weft__channel *channel)
{
    uintptr_t seen = weft__load(&channel->handoff, RELAXED);

    /* Pairs with take_handoff and weft__channel_disable_handoff. */
    return seen == WEFT__HANDOFF_EMPTY &&
           weft__cas(&channel->handoff, &seen, prepare_waiter(self, here), RELEASE, RELAXED);
}

WEFT__INLINE weft__step suspend(struct recv_frame *self)
{
    self->header.line = __LINE__;
    return weft__wait_end(&self->header, &self->weft__result, WEFT__MUST_WAIT);
}

/* The caller holds the lock, and this releases it. */
WEFT__OUT_OF_LINE static weft__step take_slowly(struct recv_frame *self, struct weft__context *here,
                                                struct weft__channel *channel)
{
    if (weft__fifo_take_and_unlock(channel, self->arguments.value) == 0)
        return weft__wait_end(&self->header, &self->weft__result, 0);
    return receive_slowly(self, here);
}

/* This is for a receive from a queue that may use the fast path, and has spent its unit of
 * budget. */
WEFT__OUT_OF_LINE static weft__step
receive_locked(struct recv_frame *self, struct weft__context *here, struct weft__channel *channel)
{
    struct weft__ring *ring = &channel->ring;

    weft__channel_lock(channel);
    if (weft__unlikely(channel->senders.first || channel->is_closed))
        return take_slowly(self, here, channel);
    if (ring->length > 0) {
        weft__ring_copy(ring, self->arguments.value, weft__ring_shift(ring));
        if (weft__unlikely(channel->is_unbounded) && ring->length == 0)
            weft__fifo_rewind(channel);
        weft__unlock(&channel->lock);
        return weft__wait_end(&self->header, &self->weft__result, 0);
    }

    uintptr_t waiter = prepare_waiter(self, here);
    if (channel->receivers.first) {
        self->waiter.claim = NULL;
        weft__waiters_park(&channel->receivers, &self->waiter);
    } else {
        /* Pairs with take_handoff. */
        weft__store(&channel->handoff, waiter, RELEASE);
    }
    weft__unlock(&channel->lock);
    return suspend(self);
}

WEFT__INLINE bool is_from_queue(const struct recv_frame *self)
{
    return self->arguments.end && self->arguments.value &&
           self->arguments.end->channel->kind == WEFT__CHANNEL_QUEUE;
}

WEFT__OUT_OF_LINE static weft__step receive_in_region(struct recv_frame *self,
                                                      struct weft__context *here)
{
    if (!is_from_queue(self) || !weft__wait_allows_fast_path(&self->header, here))
        return poll_recv(self);
    here->budget--;
    if (park_in_handoff(self, here, self->arguments.end->channel))
        return suspend(self);
    return receive_locked(self, here, self->arguments.end->channel);
}

static weft__step step_recv(weft__frame *frame, void *awaited_result)
{
    struct recv_frame *self = (struct recv_frame *)(void *)frame;
    struct weft__wakeup *wakeup = &self->waiter.wakeup;

    (void)awaited_result;
    if (frame->resume == WEFT__WAIT_PARKED) {
        /* Pairs with weft__wakeup_take_task. The general path deals with every other state. */
        if (weft__unlikely(weft__load(&wakeup->state, ACQUIRE) != WEFT__WAKEUP_FIRED ||
                           wakeup->status != 0))
            return poll_recv(self);
        return weft__wait_end(frame, &self->weft__result, 0);
    }

    /* A receive that has yielded for its budget has done nothing yet, so it counts as new. */
    struct weft__context *here = weft__here;
    if (weft__unlikely(!allows_fast_path(here) || !is_from_queue(self)))
        return receive_in_region(self, here);
    if (weft__unlikely(--here->budget < 0))
        return receive_slowly(self, here);

    struct weft__channel *channel = self->arguments.end->channel;
    if (!park_in_handoff(self, here, channel))
        return receive_locked(self, here, channel);
    return suspend(self);
}

const weft__function weft__channel_recv__function =
    WEFT__DESCRIBE(struct recv_frame, struct weft__channel_recv__arguments, step_recv,
                   "weft__channel_recv", WEFT__BUILT_IN);
