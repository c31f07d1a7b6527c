/* The timer wheel. wheel.h says how it works. */
#include "time/wheel.h"

enum {
    TICK_SHIFT = __builtin_ctz(WEFT__WHEEL_TICK),
    DIGIT_BITS = 6,
};

void weft__wheel_init(struct weft__wheel *wheel)
{
    *wheel = (struct weft__wheel){.next_deadline = WEFT__NEVER};
}

/* Rounds up, so that no timer fires early. */
static uint64_t tick_of(int64_t deadline)
{
    return deadline <= 0 ? 0 : ((uint64_t)deadline + (1U << TICK_SHIFT) - 1) >> TICK_SHIFT;
}

static int64_t time_of(uint64_t tick)
{
    return tick > WEFT__NEVER >> TICK_SHIFT ? WEFT__NEVER : (int64_t)(tick << TICK_SHIFT);
}

static void insert(struct weft__wheel *wheel, struct weft__timer *timer)
{
    uint64_t tick = tick_of(timer->deadline);

    if (tick < wheel->tick)
        tick = wheel->tick;

    unsigned level = (63 - (unsigned)__builtin_clzll((tick ^ wheel->tick) | 1)) / DIGIT_BITS;
    unsigned digit = (tick >> (level * DIGIT_BITS)) % WEFT__WHEEL_SLOTS;
    unsigned number = level * WEFT__WHEEL_SLOTS + digit;
    struct weft__wheel_slot *slot = &wheel->slots[number];

    if (!slot->first || tick < slot->earliest)
        slot->earliest = tick;
    if (slot->first)
        slot->first->from = &timer->next;
    timer->next = slot->first;
    timer->from = &slot->first;
    timer->wakeup.timer.slot = (uint16_t)number;
    slot->first = timer;
    wheel->occupied[level] |= 1ULL << digit;
    if (time_of(tick) < weft__wheel_next(wheel))
        weft__store(&wheel->next_deadline, time_of(tick), RELAXED);
}

static void mark_empty(struct weft__wheel *wheel, unsigned number)
{
    wheel->occupied[number / WEFT__WHEEL_SLOTS] &= ~(1ULL << number % WEFT__WHEEL_SLOTS);
}

/* Every timer at one level is due before any at the next. Gives -1 for an empty wheel. */
static int first_slot(const struct weft__wheel *wheel)
{
    for (int level = 0; level < WEFT__WHEEL_LEVELS; level++) {
        if (wheel->occupied[level])
            return level * WEFT__WHEEL_SLOTS + __builtin_ctzll(wheel->occupied[level]);
    }
    return -1;
}

static void publish_next(struct weft__wheel *wheel)
{
    int number = first_slot(wheel);

    weft__store(&wheel->next_deadline,
                number < 0 ? WEFT__NEVER : time_of(wheel->slots[number].earliest), RELAXED);
}

/* Empties a slot, and gives its timers in the order that they came. */
static struct weft__timer *take_slot(struct weft__wheel *wheel, unsigned number)
{
    struct weft__timer *oldest = NULL;

    for (struct weft__timer *timer = wheel->slots[number].first, *next; timer; timer = next) {
        next = timer->next;
        timer->next = oldest;
        oldest = timer;
    }
    wheel->slots[number].first = NULL;
    mark_empty(wheel, number);
    return oldest;
}

static void fire(struct weft__timer *timer)
{
    bool cancels_region = timer->wakeup.timer.cancels_region;

    if (cancels_region)
        weft__region_cancel(&WEFT__CONTAINER(timer, struct weft__timed_region, timer)->region,
                            -ETIMEDOUT);
    weft__wakeup_fire_with(&timer->wakeup, cancels_region ? WEFT__INTERRUPTED : 0);
}

size_t weft__wheel_expire(struct weft__wheel *wheel, int64_t now)
{
    uint64_t now_tick = (uint64_t)now >> TICK_SHIFT;
    size_t fired = 0;

    if (now < weft__wheel_next(wheel))
        return 0;
    weft__lock(&wheel->lock);
    for (int number; (number = first_slot(wheel)) >= 0;) {
        if (wheel->slots[number].earliest > now_tick)
            break;
        /* The new tick lies inside the first slot, so the timers of every other slot are still in
         * the right place. */
        wheel->tick = wheel->slots[number].earliest;
        for (struct weft__timer *timer = take_slot(wheel, (unsigned)number), *next; timer;
             timer = next) {
            next = timer->next;
            if (tick_of(timer->deadline) > wheel->tick) {
                insert(wheel, timer);
            } else {
                fire(timer);
                fired++;
            }
        }
    }
    publish_next(wheel);
    weft__unlock(&wheel->lock);
    return fired;
}

int64_t weft__wheel_exact_next(struct weft__wheel *wheel, int64_t limit)
{
    int64_t next = weft__wheel_next(wheel), last = 0;

    if (next == WEFT__NEVER || next > time_of(tick_of(limit)))
        return WEFT__NEVER;
    weft__lock(&wheel->lock);

    int number = first_slot(wheel);
    for (struct weft__timer *timer = number < 0 ? NULL : wheel->slots[number].first; timer;
         timer = timer->next) {
        if (timer->deadline <= next && timer->deadline > last)
            last = timer->deadline;
    }
    weft__unlock(&wheel->lock);
    return last <= limit ? last : WEFT__NEVER;
}

void weft__wheel_move(struct weft__wheel *from, struct weft__wheel *to)
{
    weft__lock(&from->lock);
    weft__lock(&to->lock);
    for (int number; (number = first_slot(from)) >= 0;) {
        for (struct weft__timer *timer = take_slot(from, (unsigned)number), *next; timer;
             timer = next) {
            next = timer->next;
            weft__store(&timer->wheel, to, RELAXED);
            insert(to, timer);
        }
    }
    publish_next(from);
    weft__unlock(&to->lock);
    weft__unlock(&from->lock);
}

void weft__timer_start(struct weft__context *here, struct weft__timer *timer, bool cancels_region)
{
    struct weft__wheel *wheel = here->timers;

    weft__wakeup_init(&timer->wakeup, here->task);
    timer->wakeup.timer.cancels_region = cancels_region;
    weft__store(&timer->wheel, wheel, RELAXED);
    weft__lock(&wheel->lock);
    insert(wheel, timer);
    weft__unlock(&wheel->lock);
}

/* weft__wheel_move may move the timer meanwhile, so this checks again under the lock. Wheels last
 * as long as the runtime, so a stale pointer is safe to lock. */
static struct weft__wheel *lock_wheel_of(struct weft__timer *timer)
{
    for (;;) {
        struct weft__wheel *wheel = weft__load(&timer->wheel, RELAXED);

        weft__lock(&wheel->lock);
        if (weft__likely(weft__load(&timer->wheel, RELAXED) == wheel))
            return wheel;
        weft__unlock(&wheel->lock);
    }
}

static bool has_fired(const struct weft__timer *timer)
{
    /* Pairs with the last store of weft__wakeup_take_task. */
    return weft__load(&timer->wakeup.state, ACQUIRE) == WEFT__WAKEUP_FIRED;
}

void weft__timer_stop(struct weft__timer *timer)
{
    if (has_fired(timer))
        return;

    struct weft__wheel *wheel = lock_wheel_of(timer);
    if (!has_fired(timer)) {
        unsigned number = timer->wakeup.timer.slot;

        *timer->from = timer->next;
        if (timer->next)
            timer->next->from = timer->from;
        /* A worker should not wake for a timer that has gone. */
        if (!wheel->slots[number].first) {
            mark_empty(wheel, number);
            publish_next(wheel);
        }
    }
    weft__unlock(&wheel->lock);
}
